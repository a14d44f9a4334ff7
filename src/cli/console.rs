//! The terminal: stdout for the report, and stderr for progress and for the `log` crate's messages.

use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use log::Level;

use crate::gather::{Indicator, Step};
use crate::show::page::{DIM, PLAIN, RED, YELLOW};
use crate::util::secrets::Secrets;
use crate::util::text::{clip, printable};
use anyhow::{Context, Result};

/// A log gets the current step this often, if it has changed.
const WORTH_A_LINE: Duration = Duration::from_secs(2);

static IS_HUSHED: AtomicBool = AtomicBool::new(false);

/// Shows no more progress.
pub fn hush() {
    IS_HUSHED.store(true, Ordering::Relaxed);
}

/// Asks the person at the terminal, and takes no one there for a no.
pub fn confirm(question: &str) -> bool {
    if !std::io::stdin().is_terminal()
        || !std::io::stderr().is_terminal()
        || IS_HUSHED.load(Ordering::Relaxed)
    {
        return false;
    }
    log::info!("{question}");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).is_ok()
        && crate::util::text::among(&answer.trim().to_lowercase(), "y yes")
}

/// Prints to stdout, in colour where that is wanted. A reader that has left is no error.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    let is_plain = text.contains('\x1b')
        && anstream::AutoStream::choice(&std::io::stdout()) == anstream::ColorChoice::Never;
    let written = if is_plain {
        stdout.write_all(without_colour(text).as_bytes())
    } else {
        anstream::AutoStream::always(&mut stdout).write_all(text.as_bytes())
    };
    match written.and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to stdout"),
    }
}

pub fn without_colour(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

pub fn width() -> usize {
    terminal_size::terminal_size_of(std::io::stdout())
        .map_or(80, |(width, _)| usize::from(width.0).clamp(40, 100))
}

/// Prints mcpcheck's own messages. Those of its dependencies may quote secrets, so they are dropped.
struct Logger;

impl log::Log for Logger {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
    }

    fn log(&self, record: &log::Record) {
        let (style, label) = match record.level() {
            _ if !self.enabled(record.metadata()) => return,
            Level::Error => (RED, "error: "),
            Level::Warn => (YELLOW, "warning: "),
            Level::Info => (PLAIN, ""),
            Level::Debug | Level::Trace => (DIM, "debug: "),
        };
        let message = Secrets::from_environment().redact(&record.args().to_string());
        let lines: Vec<_> = message.lines().map(printable).collect();
        let _ = writeln!(anstream::stderr(), "{style}{label}{style:#}{}", lines.join("\n"));
    }

    fn flush(&self) {}
}

pub fn start_logging(debug: bool) {
    let _ = log::set_logger(&Logger);
    log::set_max_level(if debug { Level::Debug } else { Level::Info }.to_level_filter());
}

pub fn interrupted() {
    let clear = if std::io::stderr().is_terminal() { "\r\x1b[2K" } else { "" };
    let _ = writeln!(std::io::stderr(), "{clear}mcpcheck: interrupted");
}

/// Shows the current step: with a spinner on a terminal, and else with a line now and then.
pub const SPINNER: Indicator = Indicator(Some(|secrets| {
    let secrets = LazyLock::new(secrets);
    let text = move |step: Step| printable(&clip(&secrets.redact(&step.to_string()), 120));
    if log::log_enabled!(Level::Debug) || IS_HUSHED.load(Ordering::Relaxed) {
        return Arc::new(move |step| log::debug!("{}", text(step)));
    }
    let spinner = Spinner::start();
    Arc::new(move |step| spinner.show(text(step)))
}));

struct Spinner {
    bar: ProgressBar,
    logger: Option<tokio::task::JoinHandle<()>>,
    /// The latest step, until it is logged.
    unlogged: Arc<Mutex<Option<String>>>,
}

impl Spinner {
    fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}");
        let bar = ProgressBar::new_spinner()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
        let unlogged = Arc::new(Mutex::new(None));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
            return Self { bar, logger: None, unlogged };
        }
        let step = unlogged.clone();
        let logger = tokio::spawn(async move {
            loop {
                tokio::time::sleep(WORTH_A_LINE).await;
                if let Some(message) = step.lock().unwrap_or_else(PoisonError::into_inner).take() {
                    log::info!("mcpcheck: {message}");
                }
            }
        });
        Self { bar, logger: Some(logger), unlogged }
    }

    fn show(&self, message: String) {
        self.bar.set_message(message.clone());
        *self.unlogged.lock().unwrap_or_else(PoisonError::into_inner) = Some(message);
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        self.logger.iter().for_each(tokio::task::JoinHandle::abort);
    }
}
