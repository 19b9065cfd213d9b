//! Running a script so that it ends when the adapter does, however that ends.
//!
//! The host enforces the timeout, by signalling the adapter, its shell or their process group.

use std::io::{PipeReader, PipeWriter, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

/// What is kept of each output. The rest is read and dropped, so that the script does not hang on it.
const MAX_OUTPUT: usize = 32 << 20;
/// How often to look whether the host still waits.
const PATIENCE: Duration = Duration::from_millis(50);
/// How long a background job of the script may hold its outputs open after it has ended.
const GRACE: Duration = Duration::from_millis(500);
/// Put into each output once the script has ended. Until it has come through, a part of the answer may
/// still be on its way, however long a busy machine takes. No UTF-8 text holds this byte.
const END_MARK: u8 = 0xFF;

pub(super) struct Ended {
    /// There is none after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

enum News {
    /// Of standard output or standard error, by its index.
    Output(usize, Vec<u8>),
    Exit(io::Result<ExitStatus>),
}

/// One output of the script, as far as it has been read.
#[derive(Default)]
struct Output {
    bytes: Vec<u8>,
    is_complete: bool,
}

impl Output {
    fn add(&mut self, bytes: Vec<u8>) {
        self.is_complete |= bytes.contains(&END_MARK);
        if self.bytes.len() < MAX_OUTPUT {
            self.bytes.extend(bytes.into_iter().filter(|&byte| byte != END_MARK));
        }
    }
}

/// None if the script was ended because it reached the `limit`.
pub(super) fn run(mut command: Command, input: String, limit: Option<Duration>) -> io::Result<Option<Ended>> {
    let start = Instant::now();
    let watch = Watch::over(&mut command)?;
    let news = start_attended(command, input)?;

    let (mut outputs, mut exit) = (<[Output; 2]>::default(), None::<(Option<i32>, Instant)>);
    while exit.is_none_or(|(_, at)| at.elapsed() < GRACE) || outputs.iter().any(|output| !output.is_complete) {
        if exit.is_none() && limit.is_some_and(|limit| start.elapsed() > limit) {
            return Ok(None);
        }
        match news.recv_timeout(PATIENCE) {
            Ok(News::Output(index, bytes)) => outputs[index].add(bytes),
            Ok(News::Exit(status)) => exit = Some((status?.code(), Instant::now())),
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => {}
        }
        if watch.is_abandoned() {
            return Err(io::Error::other("the host no longer waits for it"));
        }
    }
    watch.dismiss();
    let [stdout, stderr] = outputs.map(|output| String::from_utf8_lossy(&output.bytes).into_owned());
    Ok(Some(Ended { code: exit.and_then(|(code, _)| code), stdout, stderr }))
}

/// Starts the script, feeds it and listens to it, each on a thread of its own, since any of these can block.
fn start_attended(mut command: Command, input: String) -> io::Result<Receiver<News>> {
    let ((stdout, into_stdout), (stderr, into_stderr)) = (io::pipe()?, io::pipe()?);
    command.stdin(Stdio::piped()).stdout(into_stdout.try_clone()?).stderr(into_stderr.try_clone()?);
    let mut child = command.spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // A script need not read its input.
        thread::spawn(move || drop(stdin.write_all(input.as_bytes())));
    }
    let (sender, news) = mpsc::channel();
    for (index, output) in [stdout, stderr].into_iter().enumerate() {
        let sender = sender.clone();
        thread::spawn(move || listen(output, index, &sender));
    }
    thread::spawn(move || drop(sender.send(News::Exit(wait_and_mark(child, [into_stdout, into_stderr])))));
    Ok(news)
}

fn listen(mut output: PipeReader, index: usize, sender: &Sender<News>) {
    let mut buffer = vec![0; 16 << 10];
    while let Ok(length @ 1..) = output.read(&mut buffer) {
        drop(sender.send(News::Output(index, buffer[..length].to_vec())));
    }
}

fn wait_and_mark(mut child: Child, outputs: [PipeWriter; 2]) -> io::Result<ExitStatus> {
    let status = child.wait()?;
    for mut output in outputs {
        output.write_all(&[END_MARK])?;
    }
    Ok(status)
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
