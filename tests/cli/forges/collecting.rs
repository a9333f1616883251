//! What is read from a pull request, and what reading it leaves alone.

use junior_testkit::forge::{Author, Brand, DESCRIPTION, LABEL, TITLE};
use junior_testkit::repo::Repo;

use super::scene::{Scene, ZERO, holds};

on_every_forge!(
    the_model_reads_the_request_and_every_page_of_its_discussion,
    no_checkout_is_needed,
    a_full_clone_stays_full_and_untouched_when_the_target_has_moved_on,
);

fn the_model_reads_the_request_and_every_page_of_its_discussion(brand: Brand) {
    let scene = Scene::new(brand);
    // Whichever end a forge lists first, one of junior's comments is beyond the first page.
    scene.publish("").exits(0);
    for number in 1..=105 {
        scene.forge.say(Author::Person, &format!("Remark {number}."));
    }
    scene.finds(&[scene.at("cart.py", 10, ZERO)]).publish("").exits(0);
    scene.forge.resolve(scene.inline()[0].id);
    scene.publish("").exits(0);

    let message = scene.message();
    let wanted = [TITLE, DESCRIPTION, "feature", "Remark 60.", "Remark 105.", ZERO, "resolved"];
    holds(&message, &wanted, &["Remark 1.", "junior:", "added 1 commit"]);
    assert_eq!(message.contains(LABEL), !matches!(brand, Brand::Bitbucket | Brand::BitbucketCloud));
    assert_eq!((scene.inline().len(), scene.general().len()), (1, 1));
}

fn no_checkout_is_needed(brand: Brand) {
    let scene = Scene::new(brand);
    scene.finds(&[scene.at("cart.py", 10, ZERO)]);
    let nowhere = scene.enter(Repo::without_git());
    nowhere.junior(&format!("run --pr {}", scene.forge.url())).exits(0).prints("\"confirmed\"");
    assert_eq!(scene.writes(), 0);
    holds(&scene.message(), &["Add shipping", "+rate_40"], &["Start the shop"]);

    nowhere.junior("publish").exits(0).says("1 new inline comment");
    assert_eq!(scene.places(), ["cart.py:10"]);
    assert_eq!(std::fs::read_dir(nowhere.temp_dir()).unwrap().count(), 0);
}

fn a_full_clone_stays_full_and_untouched_when_the_target_has_moved_on(brand: Brand) {
    let scene = Scene::new(brand);
    let only_main = ["--single-branch", "--branch=main"];
    let clone = scene.enter(scene.project.clone_with(&only_main));
    clone.git(&["remote", "set-url", "origin", &scene.forge.git_url()]);
    clone.write("cart.py", "work_in_progress\n");
    scene.project.switch("main").write("later.py", "later = 1\n").commit("Move the target on");
    scene.forge.push(&scene.project);
    let state = || {
        let look: [&[&str]; 3] =
            [&["show-ref", "--head"], &["diff"], &["rev-parse", "--is-shallow-repository"]];
        look.map(|arguments| clone.git(arguments))
    };
    let before = state();

    clone.junior("run --pr 1 --no-record").exits(0);
    let unwanted = ["Move the target on", "later.py", "work_in_progress"];
    holds(&scene.message(), &["Add shipping", "+rate_40"], &unwanted);
    assert_eq!(state(), before);
    assert_eq!(before[2], "false");
    assert!(!clone.path().join(".git/FETCH_HEAD").exists());
}

#[test]
fn a_head_that_only_a_fork_has_is_fetched_from_there() {
    for brand in [Brand::BitbucketCloud, Brand::Azure] {
        let scene = Scene::new(brand);
        scene.push_edit("ship.py", "load(1)", "pushed(1)");
        scene.project.switch("main").write("later.py", "later = 1\n").commit("Move the target on");
        scene.project.switch("feature");
        scene.forge.push(&scene.project);
        scene.forge.move_to_fork();
        scene.finds(&[scene.at("cart.py", 10, ZERO)]);
        let nowhere = scene.enter(Repo::without_git());
        nowhere.junior(&format!("run --pr {} --publish", scene.forge.url())).exits(0);
        holds(&scene.message(), &["Add shipping", "+rate_1 = pushed(1)"], &["later.py"]);
        assert_eq!(scene.places(), ["cart.py:10"]);
    }
}

#[test]
fn a_shallow_checkout_of_the_test_merge_still_reviews_the_requests_own_head() {
    let scene = Scene::new(Brand::GitHub);
    let author = &scene.project;
    author.switch("main").write("later.py", "later = 1\n").commit("Move the target on");
    scene.forge.push(author);
    author.branch("merged").git(&["merge", "--quiet", "--no-edit", "feature"]);
    let runner = scene.enter(author.shallow_clone(1)).env("CI", "true");
    runner.git(&["remote", "set-url", "origin", &scene.forge.git_url()]);
    // Leave an authorization header in git's configuration, as `actions/checkout` does.
    let header = format!("http.{}/.extraheader", scene.forge.server_url());
    runner.git(&["config", &header, "AUTHORIZATION: basic c3RhbGU="]);

    runner.junior("run --pr 1").exits(0);
    holds(&scene.message(), &["Add shipping"], &["Move the target on", "later.py", "Merge branch"]);
    assert_eq!(runner.head(), author.head());
}

#[test]
fn the_requests_own_settings_do_not_steer_its_review() {
    let scene = Scene::new(Brand::GitLab);
    let author = &scene.project;
    author.switch("main").write(".junior.yaml", "context:\n  prompts: [Mind the money.]\n");
    author.commit("Instruct the reviewer");
    author.switch("feature").git(&["rebase", "--quiet", "main"]);
    scene.push_edit(".junior.yaml", "prompts: [Mind the money.]", "exclude: ['**']");

    scene.publish("").exits(0);
    holds(&scene.model.requests()[0].system_prompt(), &["Mind the money."], &[]);
    holds(&scene.message(), &["+rate_40"], &[]);
    holds(&scene.summary(), &["`.junior.yaml`"], &[]);
}

#[test]
fn a_checkout_of_another_project_is_left_out_of_it() {
    let scene = Scene::new(Brand::GitHub);
    let other = scene.enter(Repo::new());
    other.write(".junior.yaml", "context:\n  exclude: ['ship.py']\n").commit("Start another");
    other.junior(&format!("run --pr {}", scene.forge.url())).exits(0);
    holds(&scene.message(), &["+rate_40"], &[]);
    let has_head = other.command("git").args(["cat-file", "-e", &scene.project.head()]).output();
    assert!(!has_head.unwrap().status.success());
}

#[test]
fn more_files_than_github_will_diff_are_reviewed() {
    let scene = Scene::new(Brand::GitHub);
    for number in 0..301 {
        scene.project.write(format!("many/{number}.py"), format!("number = {number}\n"));
    }
    scene.project.commit("Add many files");
    scene.forge.push(&scene.project);
    scene.finds(&[scene.at("many/300.py", 1, ZERO)]).publish("").exits(0);
    holds(&scene.message(), &["+number = 0", "+number = 300"], &[]);
    assert_eq!(scene.places(), ["many/300.py:1"]);
}
