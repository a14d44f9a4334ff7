//! Generates what the program would otherwise load at each start: the data files and the token table.

use std::path::{Path, PathBuf};

mod data;
#[path = "../src/util/tokens/table.rs"]
mod layout;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=data");
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    std::fs::write(folder.join("data.rs"), data::compile(Path::new("data"))?)?;
    write_token_table(&folder)
}

/// Lays out tiktoken-rs's o200k_base vocabulary as a hash table that needs no loading.
fn write_token_table(folder: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let tokenizer = tiktoken_rs::o200k_base()?;
    let (mut text, mut starts, mut table) = (Vec::new(), vec![0], vec![0; layout::COUNT]);
    // The special tokens follow after a gap in the ranks.
    for (token, rank) in (0..).map_while(|rank| tokenizer.decode_bytes(&[rank]).ok()).zip(0..) {
        let slot = layout::of(&token).find(|slot| table[*slot] == 0).ok_or("the table is full")?;
        table[slot] = rank + 1;
        text.extend(token);
        starts.push(u32::try_from(text.len())?);
    }
    let bytes = |words: Vec<u32>| words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>();
    for (name, content) in [("text", text), ("starts", bytes(starts)), ("table", bytes(table))] {
        std::fs::write(folder.join(name), content)?;
    }
    Ok(())
}
