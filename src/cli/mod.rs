//! The command line: arguments in, a report and an exit code out.

mod args;
mod auth;
mod base;
mod commands;
mod conclusion;
mod console;
mod lab;
mod model;
mod overwrite;
mod settings;
mod signals;
mod watch;

use clap::Parser;

use self::args::{Cli, Command};
use self::commands::{audit, call, doctor, eval, explain, init, publish, scan, serve};
use crate::gather::transport::reaper;
use crate::util::parallel::STACK_BYTES;
use anyhow::{Context, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Passed = 0,
    Failed = 1,
    BadInput = 2,
    NothingToCheck = 3,
}

pub fn main() -> ! {
    let cli = Cli::parse();
    let work = move || {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .thread_stack_size(STACK_BYTES / 4)
            .enable_all()
            .build()
            .context("cannot start")?;
        let outcome = runtime.block_on(async {
            signals::watch();
            run(cli).await
        });
        runtime.shutdown_background();
        outcome
    };
    let thread =
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).context("cannot start");
    match thread.map(std::thread::JoinHandle::join) {
        Ok(Ok(Ok(exit))) => leave(exit as i32),
        Ok(Ok(Err(error))) | Err(error) => {
            console::error(&format!("{error:#}"));
            leave(Exit::BadInput as i32)
        }
        Ok(Err(_panic)) => leave(101),
    }
}

async fn run(cli: Cli) -> Result<Exit> {
    match cli.command {
        None => audit::run(cli.audit, None).await,
        Some(Command::Eval(args)) => eval::run(*args).await,
        Some(Command::Demo(args)) => audit::demo(args).await,
        Some(Command::Call(args)) => call::run(args).await,
        Some(Command::Diff(args)) => audit::diff(args).await,
        Some(Command::Publish(args)) => publish::run(args).await,
        Some(Command::Doctor(args)) => doctor::run(args).await,
        Some(Command::Scan(args)) => scan::run(&args),
        Some(Command::Serve(args)) => serve::run(args).await,
        Some(Command::Explain(args)) => explain::run(&args),
        Some(Command::Init(args)) => init::run(&args),
        Some(Command::Schema { format }) => explain::schema(format),
        Some(Command::Completions { shell }) => explain::completions(shell),
        Some(Command::Man) => explain::man(),
        Some(Command::DemoServer) => crate::serve::demo::serve().await.map(|()| Exit::Passed),
    }
}

/// Exits with no server left running and no file half written.
fn leave(code: i32) -> ! {
    let _held = (reaper::sweep(), crate::util::files::hold_writes());
    std::process::exit(code)
}
