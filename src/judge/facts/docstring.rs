//! The arguments that a description lists, as a docstring's "Args" section does.

use crate::util::text::regex;

/// One listed argument.
pub struct Argument<'a> {
    pub name: &'a str,
    /// What is said of it, with the lines that continue it.
    pub text: &'a str,
    /// Whether it is listed as one of the tool's own, and not as a key or a field of something.
    pub is_own: bool,
}

const HEADING: &str =
    r"(args|arguments|parameters|params|inputs?|参数|參數|引数|매개변수|параметры|аргументы)";
const BULLET: &str = r"[ \t]*(?:[-*•]|\d+\.)?[ \t]*";
const NAME: &str = r"[`*]*([A-Za-z_]\w*)[`*]*";
const SEPARATOR: &str = r"[ \t]*(?:[(（][^)）\n]*[)）])?[ \t]*(?:[:：]| [-–—] )";

/// Every line of the form `name: text`, or `:param name: text`.
pub fn arguments(description: &str) -> Vec<Argument<'_>> {
    if !description.contains('\n') {
        return Vec::new();
    }
    let heading = regex!(r"(?i)^[\s#*]*((required|optional) )?{HEADING}[\s*:：]*$", HEADING);
    let item =
        regex!(r"(?a)^{BULLET}([:@]param (?:\w+ )?)?{NAME}{SEPARATOR}", BULLET, NAME, SEPARATOR);
    let mut found: Vec<Argument> = Vec::new();
    // The indent of the open section's heading and of its items, and of the last item.
    let mut section: Option<(usize, Option<usize>)> = None;
    let mut last: Option<(usize, usize)> = None;
    let mut end = 0;
    for line in description.split_inclusive('\n').take(2_000) {
        let start = end;
        end += line.len();
        let indent = line.len() - line.trim_start().len();
        if line.trim().is_empty() {
            last = None;
            section = section.filter(|(_, items)| items.is_none());
        } else if heading.is_match(line) {
            (section, last) = (Some((indent, None)), None);
        } else if let Some(((_, from), argument)) =
            last.filter(|(own, _)| indent > *own).zip(found.last_mut())
        {
            argument.text = description[from..end].trim();
        } else if let Some(name) = item.captures(line).and_then(|groups| groups.get(2)) {
            let is_title = name.as_str().starts_with(char::is_uppercase);
            section = section.filter(|(heading, items)| {
                items.is_none_or(|items| items == indent) && !(is_title && indent <= *heading)
            });
            section = section.map(|(heading, _)| (heading, Some(indent)));
            let from = start + name.end();
            found.push(Argument {
                name: name.as_str(),
                text: description[from..end].trim(),
                is_own: section.is_some() || line[..name.start()].contains("param "),
            });
            last = Some((indent, from)).filter(|_| !is_title || section.is_some());
        } else {
            (section, last) = (None, None);
        }
    }
    found
}

/// What is said of `name`. A key of the result may have that name too, so an own argument wins.
pub fn text_of<'a>(arguments: &[Argument<'a>], name: &str) -> Option<&'a str> {
    let named = || arguments.iter().filter(|argument| argument.name == name);
    let argument = named().find(|argument| argument.is_own).or_else(|| named().next())?;
    Some(argument.text.trim_start_matches([':', '：', ' ', '`', '*']))
}
