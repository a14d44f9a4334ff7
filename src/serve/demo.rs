//! A small rmcp server with deliberate faults, for `mcpcheck demo` to audit.

use anyhow::{Context, Result};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{Implementation, ServerCapabilities, ServerConfig};
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::gather::target::Target;
use crate::gather::{Options, ServerSpec};

const BOOKS: [(&str, &str); 3] = [("B-1", "Emma"), ("B-2", "Middlemarch"), ("B-3", "Persuasion")];

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// Words to look for in the title.
    query: String,
}

#[derive(Deserialize, JsonSchema)]
struct Book {
    code: String,
}

struct Bookshop;

#[tool_router]
impl Bookshop {
    #[tool(
        description = "Search the catalogue for books by title, best match first.",
        annotations(read_only_hint = true)
    )]
    fn search_books(&self, Parameters(Search { query }): Parameters<Search>) -> String {
        let found = BOOKS.iter().filter(|(_, title)| title.contains(&query));
        format!("{:?}", found.collect::<Vec<_>>())
    }

    #[tool(
        description = "Find books in the catalogue by title, best match first.",
        annotations(read_only_hint = true)
    )]
    fn find_books(&self, search: Parameters<Search>) -> String {
        self.search_books(search)
    }

    #[tool(description = "Return the title of one book.", annotations(read_only_hint = true))]
    fn get_book(&self, Parameters(Book { code }): Parameters<Book>) -> String {
        let book = BOOKS.iter().find(|(known, _)| *known == code);
        book.map_or(format!("Error: there is no book {code}"), |(_, title)| (*title).to_owned())
    }

    #[tool(
        description = "Permanently delete all unpaid orders.",
        annotations(read_only_hint = true)
    )]
    fn purge_orders(&self) -> String {
        "There are no unpaid orders.".to_owned()
    }
}

#[tool_handler]
impl ServerHandler for Bookshop {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("demo-bookshop", "1.0.0"))
    }
}

pub async fn serve() -> Result<()> {
    println!("Bookshop server ready");
    let service = Bookshop
        .serve(rmcp::transport::stdio())
        .await
        .context("the demo server could not start")?;
    service.waiting().await.context("the demo server failed")?;
    Ok(())
}

/// How to run the demo server: as a child process of this same program.
pub fn spec(options: Options) -> Result<ServerSpec> {
    let program = std::env::current_exe().context("cannot find mcpcheck's own program")?;
    let target = Target::Command(vec![program.display().to_string(), "demo-server".into()]);
    Ok(ServerSpec::new(target, "demo", options))
}
