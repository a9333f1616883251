//! A child and its descendants on Windows: one job object.

use std::io;
use std::process::{Command, ExitStatus};

use process_wrap::std::{ChildWrapper, CommandWrap, JobObject};

use super::pipes::Pipes;

/// A child and all its descendants. Dropping it ends them.
pub(super) struct ProcessGroup(Box<dyn ChildWrapper>);

impl ProcessGroup {
    pub(super) fn spawn(command: Command) -> io::Result<Self> {
        CommandWrap::from(command).wrap(JobObject).spawn().map(Self)
    }

    pub(super) fn take_pipes(&mut self) -> Pipes {
        (self.0.stdin().take(), self.0.stdout().take(), self.0.stderr().take())
    }

    /// The child's status, once it has exited; what it left running is then killed.
    pub(super) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        let status = self.0.inner_mut().try_wait()?;
        if status.is_some() {
            self.0.start_kill()?;
        }
        Ok(status)
    }

    pub(super) fn end(&mut self) -> io::Result<ExitStatus> {
        self.0.start_kill()?;
        self.0.inner_mut().wait()
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let _ = self.end();
    }
}
