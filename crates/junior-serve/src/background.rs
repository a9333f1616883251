//! Runs jobs at a lower priority than the rest of the server, so that a webhook is acknowledged at
//! once even while reviews keep every core busy.

use tokio::task::JoinHandle;

/// Runs `work` on a thread that may block. The programs that it starts inherit its low priority.
pub(crate) fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    tokio::task::spawn_blocking(move || {
        // Only Linux gives each thread a priority of its own.
        #[cfg(target_os = "linux")]
        let _ = lower_this_thread();
        work()
    })
}

#[cfg(target_os = "linux")]
fn lower_this_thread() -> rustix::io::Result<()> {
    use rustix::process::{getpid, getpriority_process, setpriority_process};

    /// As much as the `nice` command adds.
    const NICER_BY: i32 = 10;
    // Count from the main thread, because this thread may have run a job before.
    setpriority_process(None, getpriority_process(Some(getpid()))? + NICER_BY)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_job_s_programs_have_a_lower_priority_however_often_its_thread_is_reused() {
        let niceness = || -> i32 {
            let printed = std::process::Command::new("nice").output().unwrap().stdout;
            String::from_utf8(printed).unwrap().trim().parse().unwrap()
        };
        let own = niceness();
        for _ in 0..3 {
            assert_eq!(spawn(niceness).await.unwrap(), (own + 10).min(19));
        }
        assert_eq!(niceness(), own);
    }
}
