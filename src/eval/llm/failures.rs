//! What an API's errors and counts say: which tool it refuses, how long to wait, and whether it cut the prompt.

use std::time::Duration;

use serde_json::Value;

use super::api::Chat;
use crate::util::text::{first_group, regex};
use crate::util::{json, tokens};

/// The API will not take a request as it is.
#[derive(Debug)]
pub struct Refusal {
    /// For the user.
    pub message: String,
    /// The whole body, which may say more.
    pub body: String,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

impl Refusal {
    /// The index of the tool that it is about, among `names`.
    pub fn tool(&self, names: &[&str]) -> Option<usize> {
        let numbered = regex!(r"(?:function_declarations|functionDeclarations)\[(\d+)\]")
            .captures(&self.body)
            .or_else(|| regex!(r"\btools(?:\[(\d+)\]|\.(\d+)\.)").captures(&self.body));
        let named = regex!(r"(?a)function '([\w-]+)'").captures(&self.body);
        let named = named.and_then(|groups| names.iter().position(|name| *name == &groups[1]));
        named
            .or_else(|| first_group(&numbered?)?.as_str().parse().ok())
            .filter(|index| *index < names.len())
    }
}

/// The pause that a body asks for. Gemini sends no header for it.
pub fn pause_in(body: &str) -> Option<Duration> {
    let groups = regex!(r#"(?:"retryDelay": ?"|retry in )([\d.]+)s"#).captures(body)?;
    Duration::try_from_secs_f64(groups[1].parse().ok()?).ok()
}

/// Roughly how many tokens were sent, if the `counted` ones show that the server dropped some.
///
/// Servers lay tools out in their own ways, so only the words count here, and not the JSON around them.
pub fn cut_from(chat: &Chat, counted: u64) -> Option<usize> {
    // No context is smaller, so a lower count is one that leaves something out, such as a cached prefix.
    let counted = usize::try_from(counted).ok().filter(|counted| *counted >= 1_000)?;
    let words = |value: &Value| {
        json::string_values(value).iter().map(|text| tokens::count(text)).sum::<usize>()
    };
    let (mut least, mut most) = (tokens::count(chat.system), tokens::count(chat.system));
    for tool in chat.tools {
        let prose = tokens::count(&tool.name) + tokens::count(&tool.description);
        (least, most) =
            (least + prose + words(&tool.schema) / 2, most + prose + tokens::of_json(&tool.schema));
    }
    let said: usize = chat.messages.iter().map(|message| words(&message["content"])).sum();
    // Ollama cuts a prompt to its context, or to half of it and two.
    let fills_a_context =
        (counted - 2..=counted + 1).any(|size| size >= 2_048 && size.is_power_of_two());
    (10 * counted < 8 * (least + said) || fills_a_context && 10 * counted < 9 * (most + said))
        .then_some(most + said)
}
