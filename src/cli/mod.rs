//! The command line: parses arguments, calls the layer that does the work, and prints the result.

mod args;
mod commands;
mod console;
mod exit;
mod output;
mod signals;
mod watch;

use anyhow::Context;
use clap::Parser;

use self::commands::{Cli, run};
use self::exit::{Exit, leave};
use crate::util::parallel::STACK_BYTES;

pub fn main() -> ! {
    crate::gather::sandbox::act_as_helper();
    let cli = Cli::parse();
    console::start_logging(cli.debug);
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
    let code = match thread.map(std::thread::JoinHandle::join) {
        Ok(Ok(Ok(exit))) => exit as i32,
        Ok(Ok(Err(error))) | Err(error) => {
            log::error!("{error:#}");
            Exit::BadInput as i32
        }
        Ok(Err(_panic)) => 101,
    };
    leave(code, || {})
}
