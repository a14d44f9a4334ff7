//! A pattern is compiled on first use, so a mistake in a rare one must show here and not to a user.

use std::collections::HashMap;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};

type Constants = HashMap<String, String>;

/// The arguments of a `regex!`, and the constants that stand before it in its file.
type Call = (Vec<TokenTree>, Constants);

/// Every string constant in `tokens` by its name, and every `regex!`.
fn collect(tokens: TokenStream, constants: &mut Constants, calls: &mut Vec<Call>) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [TokenTree::Ident(word), TokenTree::Ident(name), _, _, _, _, value, ..]
                if word == "const" =>
            {
                constants.extend(text(value).map(|value| (name.to_string(), value)));
            }
            [TokenTree::Ident(word), TokenTree::Punct(bang), TokenTree::Group(arguments), ..]
                if word == "regex" && bang.as_char() == '!' =>
            {
                let arguments = arguments.stream().into_iter().step_by(2).collect();
                calls.push((arguments, constants.clone()));
            }
            [TokenTree::Group(group), ..] => collect(group.stream(), constants, calls),
            _ => {}
        }
    }
}

fn text(token: &TokenTree) -> Option<String> {
    syn::parse2::<syn::LitStr>(token.clone().into()).ok().map(|literal| literal.value())
}

#[test]
fn every_pattern_compiles_and_is_short_enough_to_read() {
    let (mut shared, mut files) = (HashMap::new(), Vec::new());
    for entry in ignore::Walk::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).flatten() {
        if entry.path().extension().is_some_and(|end| end == "rs") {
            let (mut constants, mut calls) = (HashMap::new(), Vec::new());
            collect(
                std::fs::read_to_string(entry.path()).unwrap().parse().unwrap(),
                &mut constants,
                &mut calls,
            );
            shared.extend(constants.clone());
            files.push((constants, calls));
        }
    }
    let own_flag = regex::Regex::new(r"^\(\?([ims]*)a\)").unwrap();
    let mut too_long = Vec::new();
    let mut measure = |text: &str| {
        too_long.extend((text.chars().count() > 160).then(|| text.to_owned()));
    };
    for (in_file, (call, before)) in
        files.iter().flat_map(|(own, calls)| calls.iter().map(move |call| (own, call)))
    {
        let mut pattern = text(&call[0]).unwrap();
        measure(&pattern);
        for name in call[1..].iter().map(ToString::to_string) {
            // Two functions of one file may each have a part of the same name.
            let part = [before, in_file, &shared].into_iter().find_map(|own| own.get(&name));
            let part = part.expect(&name);
            measure(part);
            pattern = pattern.replace(&format!("{{{name}}}"), part);
        }
        // The flag `a` is mcpcheck's own.
        let pattern = own_flag.replace(&pattern, "(?u$1)");
        regex_syntax::parse(&pattern).unwrap();
    }
    assert!(files.iter().map(|(_, calls)| calls.len()).sum::<usize>() > 200);
    assert_eq!(too_long, Vec::<String>::new(), "build these from named parts");
}
