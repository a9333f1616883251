//! Linters' results on a pull request.

use junior_testkit::forge::Brand;

use super::scene::{Scene, holds, is_settled};
use crate::linters::sarif;

on_every_forge!(a_result_is_posted_once_and_closed_when_the_linter_drops_it);

const FIRST: (&str, u32, &str) = ("cart.py", 10, "Undefined name `prices`, @all <img src=x>");
const SECOND: (&str, u32, &str) = ("ship.py", 3, "Magic value in a call");

fn a_result_is_posted_once_and_closed_when_the_linter_drops_it(brand: Brand) {
    let scene = Scene::new(brand);
    let publish = |results: &[(&str, u32, &str)]| {
        let report = scene.project.home().join("lint.sarif");
        std::fs::write(&report, sarif(results)).unwrap();
        scene.publish(&format!("--incremental --fail-on high --sarif '{}'", report.display()))
    };
    publish(&[FIRST, SECOND, ("cart.py", 50, "An old line")]).exits(1);
    assert_eq!(scene.places(), ["cart.py:10", "ship.py:3"]);
    holds(&scene.inline()[0].body, &["`ruff F841`", "Undefined name"], &[" @all", " <img"]);

    scene.push_edit("tools.py", "open(path)", "read(path)");
    publish(&[FIRST, SECOND]).exits(1).says("0 new inline comments, 2 posted before");
    holds(&scene.message(), &["+tool_15 = read"], &["Linter Results", "Earlier Findings"]);
    // Without a linter's report, the results stay open, because nothing shows that they are gone.
    scene.publish("--incremental --fail-on high").exits(1);

    let calls = scene.model.requests().len();
    publish(&[SECOND]).exits(1).says("1 thread resolved");
    assert_eq!(scene.inline().iter().map(is_settled).collect::<Vec<_>>(), [true, false]);
    publish(&[]).exits(0);
    assert_eq!(scene.model.requests().len(), calls);
}

#[cfg(unix)]
#[test]
fn a_pull_request_cannot_supply_its_own_report() {
    let scene = Scene::new(Brand::GitHub);
    std::fs::write(scene.project.home().join("lint.sarif"), sarif(&[])).unwrap();
    scene.project.write("lint.sarif", sarif(&[])).link("out", scene.project.home()).commit("Lint");
    scene.forge.push(&scene.project);
    scene.publish("--sarif lint.sarif").exits(2).says("under review supplies `lint.sarif`");
    scene.publish("--sarif out/lint.sarif").exits(2).says("under review supplies `out`");
    assert!(scene.model.requests().is_empty());
}
