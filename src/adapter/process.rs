//! Running a script so that it ends when the adapter does, however that ends.
//!
//! The host enforces the timeout, by signalling the adapter, its shell or their process group.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

/// What is kept of each output. The rest is read and dropped, so that the script does not hang on it.
const MAX_OUTPUT: usize = 32 << 20;
/// How often to look whether the host still waits.
const PATIENCE: Duration = Duration::from_millis(50);
/// How long a background job of the script may hold its outputs open after it has ended.
const GRACE: Duration = Duration::from_millis(500);

pub(super) struct Ended {
    /// There is none after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

enum News {
    /// Of standard output or standard error, by its index.
    Output(usize, Vec<u8>),
    Exit(io::Result<std::process::ExitStatus>),
}

/// None if the script was ended because it reached the `limit`.
pub(super) fn run(mut command: Command, input: String, limit: Option<Duration>) -> io::Result<Option<Ended>> {
    let start = Instant::now();
    let watch = Watch::over(&mut command)?;
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let (sender, news) = mpsc::channel();
    attend(child?, input, sender);

    let (mut outputs, mut exit) = ([Vec::new(), Vec::new()], None);
    while exit.is_none_or(|(_, at): (_, Instant)| at.elapsed() < GRACE) {
        if exit.is_none() && limit.is_some_and(|limit| start.elapsed() > limit) {
            return Ok(None);
        }
        match news.recv_timeout(PATIENCE) {
            Ok(News::Output(index, bytes)) if outputs[index].len() < MAX_OUTPUT => outputs[index].extend(bytes),
            Ok(News::Exit(status)) => exit = Some((status?.code(), Instant::now())),
            Err(RecvTimeoutError::Disconnected) => break,
            _ if watch.is_abandoned() => return Err(io::Error::other("the host no longer waits for it")),
            _ => {}
        }
    }
    watch.dismiss();
    let [stdout, stderr] = outputs.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Some(Ended { code: exit.and_then(|(code, _)| code), stdout, stderr }))
}

/// Feeds the script and listens to it, each on a thread of its own, since any of these can block.
fn attend(mut child: Child, input: String, sender: Sender<News>) {
    if let Some(mut stdin) = child.stdin.take() {
        // A script need not read its input.
        thread::spawn(move || drop(stdin.write_all(input.as_bytes())));
    }
    let outputs = [
        child.stdout.take().map(|it| Box::new(it) as Box<dyn Read + Send>),
        child.stderr.take().map(|it| Box::new(it) as _),
    ];
    for (index, mut output) in outputs.into_iter().flatten().enumerate() {
        let (sender, mut buffer) = (sender.clone(), vec![0; 16 << 10]);
        thread::spawn(move || {
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                drop(sender.send(News::Output(index, buffer[..length].to_vec())));
            }
        });
    }
    thread::spawn(move || drop(sender.send(News::Exit(child.wait()))));
}

/// A shell that shares the script's process group, and kills that group when its input closes.
///
/// The adapter holds that input, so this works even after SIGKILL, which no handler could catch.
#[cfg(unix)]
struct Watch {
    shell: Child,
    parent: u32,
}

#[cfg(unix)]
impl Watch {
    fn over(script: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::{CommandExt, parent_id};
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", "read line; kill -s KILL 0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let shell = command.process_group(0).spawn()?;
        script.process_group(i32::try_from(shell.id()).map_err(io::Error::other)?);
        Ok(Self { shell, parent: parent_id() })
    }

    fn is_abandoned(&self) -> bool {
        std::os::unix::process::parent_id() != self.parent
    }

    /// What the script left running in the background goes on, as it would under its own host.
    fn dismiss(mut self) {
        if self.shell.kill().is_ok() {
            drop(self.shell.wait());
        }
    }
}

/// Elsewhere a host ends the whole tree of processes.
#[cfg(not(unix))]
struct Watch;

#[cfg(not(unix))]
impl Watch {
    fn over(_: &mut Command) -> io::Result<Self> {
        Ok(Self)
    }

    fn is_abandoned(&self) -> bool {
        false
    }

    fn dismiss(self) {}
}
