//! Starting programs, and waiting for them.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(300);

/// A path under the hosts' target folder.
pub fn built(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).with_file_name(path)
}

/// Tries until there is a value. The error says what is still missing.
#[track_caller]
pub fn wait_for<T>(mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(missing) if Instant::now() > deadline => panic!("gave up waiting: {missing}"),
            Err(_) => thread::sleep(Duration::from_millis(20)),
        }
    }
}

/// A program that ends with the test.
pub struct Process(Child);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}")))
    }

    /// Starts a server, and returns what follows `prefix` in the first line of its output that has it.
    pub fn start_and_read(command: &mut Command, prefix: &str) -> (Self, String) {
        let mut process = Self::start(command.stdout(Stdio::piped()));
        let output = BufReader::new(process.0.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || output.lines().map_while(Result::ok).for_each(|line| drop(sender.send(line))));
        loop {
            let line = lines.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("{command:?} did not get ready"));
            if let Some((_, rest)) = line.split_once(prefix) {
                return (process, rest.into());
            }
        }
    }

    pub fn assert_running(&mut self) {
        assert_eq!(self.0.try_wait().unwrap(), None, "the program has ended");
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // SIGTERM, unlike `Child::kill`, lets Xvfb remove its socket.
        if let Ok(None) = self.0.try_wait()
            && !Command::new("kill").arg(self.0.id().to_string()).status().is_ok_and(|status| status.success())
        {
            self.0.kill().ok();
        }
        self.0.wait().ok();
    }
}
