//! Several instances on a real PostgreSQL, and a real Gitea's own webhooks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use junior_testkit::forge::{Author, Brand, Person};
use junior_testkit::http::wait_until;
use junior_testkit::model_server::{ModelServer, Turn};
use junior_testkit::repo::Repo;
use junior_testkit::serve::{Fleet, Postgres, ServerProcess, WEBHOOK_SECRET, Webhook};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::json;

use super::super::scene::{LEAK, Scene, ZERO, holds};
use super::{assert_clean_log, machine, push_event, replies, start};
use crate::project::{Project, approval, finding, review};

#[test]
#[ignore = "live: needs Gitea and PostgreSQL"]
fn giteas_own_webhooks_get_reviews_and_answers() {
    let (scene, database) = (Scene::new(Brand::Gitea), Postgres::start());
    let machine = machine(&scene).env("JUNIOR_DATABASE", database.url());
    let server = start(&machine, "--verbose");
    scene.forge.add_webhook(&format!("http://{}/hooks/gitea", server.address), WEBHOOK_SECRET);
    let await_reviews = |count| {
        wait_until("it is reviewed", || server.metric(r#"kind="review",outcome="done""#) == count);
        server.await_idle();
    };

    scene.finds(&[scene.at("cart.py", 10, ZERO)]);
    scene.push_edit("ship.py", "load(3)", "load(33)");
    await_reviews(1);
    scene.project.write("ship.py", scene.project.read("ship.py").replace("load(7)", "open(rates)"));
    scene.finds(&[scene.at("ship.py", 7, LEAK)]);
    scene.push_edit("ship.py", "load(8)", "load(88)");
    await_reviews(2);
    assert_eq!(scene.places(), ["cart.py:10", "ship.py:7"]);

    let thread = scene.inline()[0].id;
    scene.answers(json!({"answer": "It can be empty.", "references": [], "ruling": "holds"}));
    scene.forge.reply_as(Person::Author, thread, "Is this real?");
    wait_until("the reply is answered", || replies(&scene).len() == 1);
    assert_eq!(scene.forge.thread_of(replies(&scene)[0].id), thread);
    scene.forge.comment_as(Person::Maintainer, "/junior help");
    wait_until("the command is answered", || replies(&scene).len() == 2);

    scene.finds(&[]).project.branch("other").write("other.py", "other = 1\n").commit("Add more");
    scene.forge.open_request(&scene.project, "other", "main");
    await_reviews(3);
    holds(&server.log(), &["/pulls/2: "], &["job failed", Postgres::PASSWORD]);
    assert_eq!((scene.model.requests().len(), replies(&scene).len()), (4, 2));
    assert_clean_log(&server, &scene);
}

#[test]
#[ignore = "live: needs PostgreSQL"]
fn instances_take_turns_on_a_request_and_outlive_the_database() {
    let (mut scene, mut database) = (Scene::new(Brand::GitHub), Postgres::start());
    let may_answer = Arc::new(AtomicBool::new(false));
    let gate = Arc::clone(&may_answer);
    scene.model = ModelServer::replying(move |_| {
        wait_until("the model may answer", || gate.load(Ordering::SeqCst));
        Turn::answer(approval())
    });
    let machines = [(); 2].map(|()| machine(&scene).env("JUNIOR_DATABASE", database.url()));
    // Both make the tables at the same moment.
    let [first, second] = std::thread::scope(|scope| {
        let threads = machines.each_ref().map(|it| scope.spawn(|| start(it, "--jobs 1")));
        threads.map(|thread| thread.join().unwrap())
    });
    let event = push_event(&scene);
    assert_eq!((first.deliver(&event).0, second.deliver(&event).0), (202, 200));
    wait_until("the model is asked", || scene.model.requests().len() == 1);

    // The idle instance gets this job, and must postpone it while the other holds the pull request.
    first.deliver(&Webhook::comment(Brand::GitHub, "shop/cart", "Thanks."));
    let metric = |part| first.metric(part) + second.metric(part);
    wait_until("the job is put back", || metric(r#"outcome="postponed""#) > 0);
    assert_eq!(metric(r#"kind="respond",outcome="unchanged""#), 0);

    // A push that one instance receives stops the review, even if the other is running it.
    scene.push_edit("ship.py", "load(7)", "open(rates)");
    second.deliver(&push_event(&scene));
    wait_until("the review starts again", || scene.model.requests().len() == 2);
    may_answer.store(true, Ordering::SeqCst);
    first.await_idle();
    assert_eq!(metric(r#"outcome="stopped""#), 1);

    database.crash();
    let head = scene.push_edit("ship.py", "load(9)", "load(99)");
    let event = push_event(&scene);
    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!(second.get("/healthz").0, 503));
        assert_eq!(first.deliver(&event).0, 503);
    });
    database.resume();
    assert_eq!(first.deliver(&event).0, 202);
    first.await_idle();
    holds(&scene.summary(), &[&head[..7]], &[]);
    holds(&(first.log() + &second.log()), &[], &[Postgres::PASSWORD]);
}

fn variable(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

/// Finds a fault in each file `faultN.py` that the diff adds.
fn finding_model() -> ModelServer {
    ModelServer::replying(|request| {
        let text = request.user_text();
        let names = text.lines().filter_map(|line| line.split_once("+fault")?.1.split(' ').next());
        let found = names.map(|n| {
            finding("medium", &format!("fault{n}.py"), 1, &format!("fault{n} = 1 / 0"), ZERO)
        });
        Turn::answer(review("comment", &found.collect::<Vec<_>>())).delay(Duration::from_millis(50))
    })
}

/// `KILL_TRIAL_ROUNDS` sets the number of rounds, and `KILL_TRIAL_SEED` varies the events and
/// timing.
#[test]
#[ignore = "live: needs PostgreSQL"]
fn killed_at_random_two_instances_lose_no_event_and_post_nothing_twice() {
    let (rounds, seed) = (variable("KILL_TRIAL_ROUNDS", 12), variable("KILL_TRIAL_SEED", 1));
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    let projects: Vec<Project> = (0..rounds.div_ceil(3)).map(|_| Project::with_change()).collect();
    let fleet = Fleet::start(projects.iter().map(|project| &**project));
    let (database, model) = (Postgres::start(), finding_model());
    let machines = [(); 2].map(|()| {
        let machine = Project::from(Repo::without_git()).served_by(&model);
        let machine =
            machine.env("JUNIOR_DATABASE", database.url()).env("JUNIOR_REPOSITORIES", "*");
        fleet.variables().into_iter().fold(machine, |it, (name, value)| it.env(name, value))
    });
    let boot = |index: usize| start(&machines[index], "--takeover-seconds 2");
    let mut servers: [ServerProcess; 2] = [boot(0), boot(1)];

    // For each pull request, the files with a fault and the number of commands.
    let mut expected = vec![(Vec::new(), 0); projects.len()];
    let mut interrupted = 0;
    for round in 0..rounds {
        let index = random.random_range(0..projects.len());
        let (forge, name, file) =
            (&fleet.forges[index], Fleet::project(index), format!("fault{round}.py"));
        let head = projects[index].write(&file, format!("fault{round} = 1 / 0\n")).commit("More");
        forge.push(&projects[index]);
        expected[index].0.push(file);
        let mut events = vec![Webhook::push(Fleet::BRAND, &name, &head)];
        if random.random_bool(0.5) {
            forge.comment_as(Person::Maintainer, "/junior help");
            expected[index].1 += 1;
            events.push(Webhook::comment(Fleet::BRAND, &name, "/junior help"));
        }
        for event in &events {
            assert_eq!(servers[random.random_range(0..2)].deliver(event).0, 202);
        }
        std::thread::sleep(Duration::from_millis(random.random_range(0..900)));
        // Prefer to kill an instance that is running a job.
        let victim =
            usize::from(servers[1].metric("junior_jobs_running") > 0 && random.random_bool(0.8));
        servers[victim].kill();
        let log = servers[victim].log();
        interrupted += log.matches("job started").count() - log.matches("job ended").count();
        holds(&log, &[], &["job failed"]);
        servers[victim] = boot(victim);
        assert_eq!(servers[victim].deliver(&events[0]).0, 200);
    }
    servers[0].await_idle();

    println!("{rounds} kills interrupted {interrupted} jobs");
    assert!(interrupted > 0);
    for (forge, (mut files, commands)) in fleet.forges.iter().zip(expected) {
        let mut comments = forge.comments();
        comments.retain(|comment| comment.author == Author::Bot);
        let mut places: Vec<_> =
            comments.iter().filter_map(|it| Some(it.place.clone()?.path)).collect();
        places.sort();
        files.sort();
        assert_eq!(places, files);
        let summaries = comments.iter().filter(|it| it.body.contains("junior:summary")).count();
        assert_eq!(summaries, usize::from(!files.is_empty()));
        assert_eq!(comments.len(), files.len() + summaries + commands, "{comments:#?}");
    }
    // Nothing may have been deleted either: a duplicate that was cleaned up was still posted twice.
    assert!(fleet.requests().iter().all(|request| request.method != "DELETE"));
}
