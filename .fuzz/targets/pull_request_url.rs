//! Fuzzes the parser of pull request URLs. An address must stay on the host that was typed, hold no
//! credential, and parse back from its own URL.
#![no_main]

use junior_base::Environment;
use junior_forge::{Address, ForgeSettings, FoundRequest, RequestQuery, find};
use url::Url;

fn parse(text: &str) -> Option<Address> {
    let query = RequestQuery { named: Some(text), ..RequestQuery::default() };
    match find(&query, &ForgeSettings::default(), &Environment::default()) {
        Ok(FoundRequest::At(address)) => Some(address),
        _ => None,
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some(address) = parse(text) else { return };
    let server = Url::parse(&address.server).unwrap();
    for url in [address.url(), address.git_url()].map(|url| Url::parse(&url).unwrap()) {
        assert_eq!(url.origin(), server.origin());
        assert_eq!(
            (url.username(), url.password(), url.query(), url.fragment()),
            ("", None, None, None)
        );
    }
    if let Ok(typed) = Url::parse(text.trim())
        && text.contains("://")
    {
        // An alias of a hosted service is replaced by its usual host.
        let hosted = ["github.com", "gitlab.com", "bitbucket.org", "dev.azure.com"];
        assert!(typed.origin() == server.origin() || hosted.contains(&server.host_str().unwrap()));
    }
    assert_eq!(parse(&address.url()), Some(address));
});
