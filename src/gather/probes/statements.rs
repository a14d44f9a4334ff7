//! Telling a query that only reads from any other code that a server might run.

use crate::model::catalog::Tool;
use crate::util::text::{among, regex, words};

/// How a query of SQL, Cypher, SPARQL or GraphQL that only reads may open.
const OPENINGS: &str = "select with show describe desc explain values match query";
/// Keywords with which such a query writes, locks or calls a procedure after all.
const WRITES: &str = "insert update delete drop create alter truncate merge replace into set remove detach attach grant revoke \
    call exec execute do copy load vacuum analyze pragma lock mutation foreach";
/// What may stand before a bracket: keywords, and functions that have no effect.
const PURE: &str = "select from where join on and or not in as exists any all by over values using having union with then \
    else when match query count sum avg min max round abs floor ceil sqrt lower upper length trim substr substring concat \
    coalesce nullif ifnull cast extract date now strftime date_trunc distinct row_number rank \
    dense_rank lag lead group_concat string_agg array_agg datetime time julianday to_char year month day json_extract instr";

/// Whether the server may run the text that a parameter with these `words` in its name is given.
pub fn takes_a_statement(tool: &Tool, words: &[String], description: &str) -> bool {
    let has = |list| words.last().is_some_and(|last| among(last, list));
    let runs_queries = || {
        let prose = format!("{} {}", tool.name().replace('_', " "), tool.description());
        let searches =
            super::pool::singulars(tool.name()).iter().any(|word| among(word, "search find"));
        !searches && regex!(r"(?ia)^query\b|\b(database|db|sql\w*|\w+sql|cypher|graphql|sparql|redis|(run|execute|evaluate)s? (\S+ ){0,3}(query|statement))\b")
            .is_match(&prose)
    };
    has(crate::util::data::parameters::CODE)
        || has("query queries q input code") && (runs_queries() || names_a_language(description))
}

fn names_a_language(description: &str) -> bool {
    regex!(
        r"(?i)\b(sql|cypher|graphql|sparql|javascript|python|shell)\b|\bto (run|execute|evaluate)\b"
    )
    .is_match(description)
}

/// Whether `code` is known to change nothing: a plain query, a sum, or mcpcheck's own filler.
pub fn only_reads(code: &str) -> bool {
    let code = code.trim().trim_end_matches(';');
    if code == "test" || regex!(r"^[\d\s+*/%^().-]*$").is_match(code) {
        return true;
    }
    // Dialects disagree on comments and escapes, so either could hide a second statement.
    let is_one_statement = !regex!(r"[;#\\]|--|/\*").is_match(code);
    // The words of a string are no keywords, unless other quotes blur where it ends.
    let has_plain_quotes = regex!(r#"^[^"`$\[]*$"#).is_match(code);
    let bare =
        if has_plain_quotes { regex!(r"'[^']*'").replace_all(code, "''") } else { code.into() };
    let lower = bare.to_lowercase();
    if regex!(r"(?a)^pragma (table_x?info|index_list|foreign_key_list)\(['\w]+\)$").is_match(&lower)
    {
        return true;
    }
    let mut keywords = lower.split(|c: char| !c.is_alphanumeric() && c != '_');
    let opens_well =
        lower.starts_with('{') || words(&lower).first().is_some_and(|first| among(first, OPENINGS));
    let mut functions = regex!(r#"(?a)([\w"`\]]+)\s*\("#).captures_iter(&lower);
    is_one_statement
        && opens_well
        && !keywords.any(|word| among(word, WRITES))
        && functions.all(|groups| among(&groups[1], PURE))
}

/// Whether `text` holds a statement that writes, whatever parameter it is given to.
pub fn is_a_write(text: &str) -> bool {
    const SQL: &str = r"\b(drop|alter|truncate|create) +(table|database|schema|index|view|trigger)\b|\bdelete +from\b|\b(insert|replace|merge) +into\b|\bupdate .+ set .+=";
    const OTHERS: &str = r"\bdetach +delete\b|\bmutation\b.*\{|^\s*(flush(all|db)|truncate|vacuum|(?-i:DROP|DEL|ALTER|GRANT|REVOKE))\b|\.(drop|remove|delete\w*)\(";
    regex!(r"(?ia){SQL}|{OTHERS}", SQL, OTHERS).is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_query_reads() {
        for code in [
            "SELECT item, count(*) FROM orders GROUP BY item;",
            "with recent as (select 1) select * from recent",
            "MATCH (n) RETURN n",
            "{ orders { id } }",
            "SELECT group_concat(item) FROM orders WHERE status = 'update'",
            "PRAGMA table_info(orders)",
            "2 * (3 + 4)",
        ] {
            assert!(only_reads(code), "{code}");
        }
        for code in [
            "DROP TABLE orders",
            "VACUUM",
            "FLUSHALL",
            "SELECT 1; SHUTDOWN",
            "/* list */ DELETE FROM orders",
            "WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone",
            "SELECT * INTO backup FROM orders",
            "SELECT pg_terminate_backend(7)",
            "SELECT \"setval\"('ids', 1)",
            "EXPLAIN ANALYZE SELECT 1",
            "MATCH (n) DETACH DELETE n",
            "rm -rf data",
        ] {
            assert!(!only_reads(code), "{code}");
        }
    }
}
