//! Many pull requests on one fake GitLab, each in a repository of its own.

use std::sync::Arc;

use crate::forge::{Brand, Forge, Token, is_git};
use crate::http::{Request, Server};
use crate::repo::Repo;

/// One fake for each pull request, all at one address. The fake at `index` is served as the project
/// `teamINDEX/cart`.
pub struct Fleet {
    pub forges: Arc<[Forge]>,
    front: Server,
}

impl Fleet {
    pub const BRAND: Brand = Brand::GitLab;

    /// Hosts a pull request from each of `repos`.
    pub fn start<'a>(repos: impl IntoIterator<Item = &'a Repo>) -> Self {
        let forges: Arc<[Forge]> =
            repos.into_iter().map(|repo| Forge::start(Self::BRAND, repo)).collect();
        let behind = Arc::clone(&forges);
        let front = Server::start(move |request| {
            let after = request.path.split_once("/team").map_or("0", |(_, after)| after);
            let index: usize = after.split(['/', '%']).next().unwrap().parse().unwrap();
            let path = request.path.replacen(&format!("/team{index}"), "/shop", 1);
            let mut response = behind[index].ask(&Request { path, ..request.clone() });
            if !is_git(request) {
                let text = String::from_utf8_lossy(&response.body);
                response.body = text.replace("shop/cart", &Self::project(index)).into();
            }
            response
        });
        Self { forges, front }
    }

    pub fn project(index: usize) -> String {
        format!("team{index}/cart")
    }

    /// Every request so far.
    pub fn requests(&self) -> Vec<Request> {
        self.front.requests()
    }

    /// The variable that names the server, then the one that holds its token.
    pub fn variables(&self) -> [(&'static str, String); 2] {
        let [(server, _), token] = self.forges[0].variables(Token::Writer);
        [(server, self.front.url()), token]
    }
}
