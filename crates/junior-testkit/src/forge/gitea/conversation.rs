//! The conversation actions on the real Gitea.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use super::server::{BOT, GUEST, MAINTAINER, PASSWORD, PERSON, SCANNER, SERVER};
use super::{Gitea, TOKENS, call, cookies_of, form, log_in};
use crate::forge::conversation::{Conversation, Person};
use crate::forge::{Backend, Comment};

impl Conversation for Gitea {
    /// Posts a comment. A reply is sent through the web form, which puts it in the thread's own
    /// review.
    fn write(&self, by: Person, under: Option<u64>, body: &str) -> u64 {
        let (user, permission) = match by {
            Person::Author => (PERSON, None),
            Person::Maintainer => (MAINTAINER, Some("write")),
            Person::Guest => (GUEST, Some("read")),
            Person::Scanner => (SCANNER, Some("write")),
        };
        if let Some(permission) = permission {
            self.api(
                "PUT",
                &format!("/collaborators/{user}"),
                &json!({ "permission": permission }),
            );
        }
        let Some(thread) = under else {
            let login = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{PASSWORD}")));
            let path = format!("/repos/{}/issues/1/comments", self.project);
            return call(&login, "POST", &path, &json!({ "body": body }))["id"].as_u64().unwrap();
        };
        let place = self.with_id(thread).place.expect("a thread on a line");
        let mut cookies = log_in(user);
        let mut page = form(&format!("/{}/pulls/1", self.project), &cookies.join("; "), "");
        page.method = "GET".into();
        cookies.extend(cookies_of(&SERVER.send(&page)));
        let proof = cookies.iter().rev().find(|cookie| cookie.starts_with("_csrf=")).unwrap();
        let fields = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs([
                ("origin", "timeline"),
                ("content", body),
                ("side", if place.is_old_side { "previous" } else { "proposed" }),
                ("line", &place.line.to_string()),
                ("path", &place.path),
                ("single_review", "true"),
                ("reply", &place.raw["pull_request_review_id"].to_string()),
            ])
            .finish();
        let path = format!("/{}/pulls/1/files/reviews/comments", self.project);
        let sent = SERVER.send(&form(&path, &cookies.join("; "), &format!("{proof}&{fields}")));
        assert_eq!(sent.status, 200);
        self.comments().iter().rfind(|comment| comment.body == body).expect("the reply").id
    }

    fn rewrite(&self, comment: u64, body: &str) {
        self.api("PATCH", &format!("/issues/comments/{comment}"), &json!({ "body": body }));
    }

    fn thread_of(&self, comment: u64) -> u64 {
        let line = |it: Comment| it.place.map(|at| (at.path, at.line, at.is_old_side));
        let Some(own) = line(self.with_id(comment)) else { return comment };
        self.comments().into_iter().find(|it| line(it.clone()).as_ref() == Some(&own)).unwrap().id
    }

    fn reactions(&self, comment: u64) -> usize {
        let listed =
            self.api("GET", &format!("/issues/comments/{comment}/reactions"), &Value::Null);
        listed.as_array().map_or(0, Vec::len)
    }

    fn mention(&self) -> String {
        format!("@{BOT}")
    }

    fn move_to_organization(&self, has_readers: bool) -> String {
        let name = self.project.split_once('/').unwrap().1;
        let (organization, token) = (format!("team-{name}"), format!("token {}", TOKENS.person));
        call(&token, "POST", "/orgs", &json!({ "username": organization }));
        let teams = [(MAINTAINER, "write"), (GUEST, "read")];
        for (user, access) in teams.into_iter().take(1 + usize::from(has_readers)) {
            let units = json!({ "repo.code": access, "repo.issues": access, "repo.pulls": access });
            let team = json!({ "name": access, "permission": access, "units_map": units, "includes_all_repositories": true });
            let team = call(&token, "POST", &format!("/orgs/{organization}/teams"), &team);
            call(&token, "PUT", &format!("/teams/{}/members/{user}", team["id"]), &Value::Null);
        }
        self.api("POST", "/transfer", &json!({ "new_owner": organization }));
        let project = format!("{organization}/{name}");
        let assignees = call(&token, "GET", &format!("/repos/{project}/assignees"), &Value::Null);
        let lists_guest = assignees.as_array().unwrap().iter().any(|user| user["login"] == GUEST);
        assert_eq!(lists_guest, has_readers, "a team that may only read can be assigned");
        project
    }
}

impl Gitea {
    fn with_id(&self, id: u64) -> Comment {
        self.comments().into_iter().find(|comment| comment.id == id).expect("such a comment")
    }
}
