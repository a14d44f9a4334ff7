//! The two wire formats: OpenAI's Chat Completions, and Anthropic's Messages.

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use url::Url;

use crate::gather::tool_runner::ToolResult;
use crate::util::json;
use crate::util::text::clip;

/// Room for a model that reasons before it answers.
const REPLY_TOKENS: usize = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Api {
    #[default]
    Openai,
    Anthropic,
}

/// A conversation so far.
#[derive(Default)]
pub struct Chat<'a> {
    pub system: &'a str,
    /// Each as [`Api::tool`] gives it.
    pub tools: &'a [Value],
    pub messages: Vec<Value>,
}

impl<'a> Chat<'a> {
    pub fn new(system: &'a str, tools: &'a [Value], request: &str) -> Self {
        Self { system, tools, messages: vec![json!({"role": "user", "content": request})] }
    }
}

pub struct Reply {
    pub text: String,
    pub calls: Vec<Requested>,
    /// It ran out of tokens, so it does not show what the model would have done.
    pub is_cut: bool,
    /// The input and the output.
    pub tokens: [u64; 2],
    /// The reply as it must be sent back, with whatever else the API put there.
    message: Value,
}

pub struct Requested {
    id: String,
    pub name: String,
    /// A string if they were not JSON.
    pub arguments: Value,
}

impl Api {
    pub fn usual_url(self) -> &'static str {
        match self {
            Self::Openai => "https://api.openai.com/v1",
            Self::Anthropic => "https://api.anthropic.com",
        }
    }

    /// The address to post to. `base` may already have some or all of its path.
    pub fn endpoint(self, base: &Url) -> Url {
        let path = base.path().trim_end_matches('/');
        let rest = match self {
            Self::Openai if path.ends_with("/chat/completions") => "",
            Self::Openai if path.is_empty() => "/v1/chat/completions",
            Self::Openai => "/chat/completions",
            Self::Anthropic if path.ends_with("/messages") => "",
            Self::Anthropic if path.ends_with("/v1") => "/messages",
            Self::Anthropic => "/v1/messages",
        };
        let mut url = base.clone();
        url.set_path(&format!("{path}{rest}"));
        url
    }

    pub fn headers(self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let mut headers = vec![("content-type", "application/json".to_owned())];
        if self == Self::Anthropic {
            headers.push(("anthropic-version", "2023-06-01".into()));
        }
        headers.extend(key.map(|key| match self {
            Self::Openai => ("authorization", format!("Bearer {key}")),
            Self::Anthropic => ("x-api-key", key.into()),
        }));
        headers
    }

    pub fn tool(self, name: &str, description: &str, schema: Value) -> Value {
        let mut tool = json!({"name": name});
        if !description.is_empty() {
            tool["description"] = description.into();
        }
        tool[if self == Self::Openai { "parameters" } else { "input_schema" }] = schema;
        if self == Self::Openai { json!({"type": "function", "function": tool}) } else { tool }
    }

    /// No temperature is set, because clients set none and the newer models refuse one.
    pub fn request(self, model: &str, chat: &Chat) -> Value {
        let mut body = match self {
            Self::Openai => {
                let system = json!({"role": "system", "content": chat.system});
                let messages: Vec<_> = [&system].into_iter().chain(&chat.messages).collect();
                json!({"model": model, "max_completion_tokens": REPLY_TOKENS, "messages": messages})
            }
            Self::Anthropic => json!({
                "model": model,
                "max_tokens": REPLY_TOKENS,
                "system": chat.system,
                "messages": chat.messages,
            }),
        };
        if !chat.tools.is_empty() {
            body["tools"] = chat.tools.into();
        }
        body
    }

    pub fn reply(self, body: &Value) -> Result<Reply> {
        match self {
            Self::Openai => completion(body),
            Self::Anthropic => message(body),
        }
    }

    /// Adds a reply, and what came of each of its calls.
    pub fn go_on(self, chat: &mut Chat, reply: Reply, results: Vec<ToolResult>) {
        chat.messages.push(reply.message);
        let results = reply.calls.iter().zip(results).map(|(call, result)| match self {
            Self::Openai => {
                json!({"role": "tool", "tool_call_id": call.id, "content": result.text})
            }
            Self::Anthropic => json!({
                "type": "tool_result",
                "tool_use_id": call.id,
                "content": result.text,
                "is_error": result.is_error,
            }),
        });
        match self {
            Self::Openai => chat.messages.extend(results),
            Self::Anthropic => {
                chat.messages.push(json!({"role": "user", "content": results.collect::<Value>()}))
            }
        }
    }
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn text_of(blocks: &Value) -> String {
    json::items(blocks).iter().filter_map(|block| block["text"].as_str()).collect()
}

fn completion(body: &Value) -> Result<Reply> {
    let choice = &body["choices"][0];
    let message = Some(&choice["message"]).filter(|message| message.is_object());
    let message = message.context("its answer is no chat completion; see --model-api")?;
    if let Some(refusal) = json::filled(&message["refusal"]) {
        bail!("the model refused: {}", clip(refusal, 300));
    } else if choice["finish_reason"] == "content_filter" {
        bail!("its content filter withheld the reply");
    }
    let call = |call: &Value| Requested {
        id: string(&call["id"]),
        name: string(&call["function"]["name"]),
        arguments: match &call["function"]["arguments"] {
            Value::String(text) if text.trim().is_empty() => json!({}),
            Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| json!(text)),
            Value::Null => json!({}),
            other => other.clone(),
        },
    };
    let calls: Vec<_> = json::items(&message["tool_calls"]).iter().map(call).collect();
    // Some servers parse the arguments of earlier turns, and answer 500 if they are not JSON.
    let mut message = message.clone();
    for (index, _) in calls.iter().enumerate().filter(|(_, call)| !call.arguments.is_object()) {
        let sent = message.pointer_mut(&format!("/tool_calls/{index}/function/arguments"));
        sent.into_iter().for_each(|arguments| *arguments = "{}".into());
    }
    Ok(Reply {
        text: string(&message["content"]) + &text_of(&message["content"]),
        calls,
        is_cut: choice["finish_reason"] == "length",
        tokens: ["prompt_tokens", "completion_tokens"]
            .map(|key| body["usage"][key].as_u64().unwrap_or(0)),
        message,
    })
}

fn message(body: &Value) -> Result<Reply> {
    let (content, stop) = (&body["content"], &body["stop_reason"]);
    if !content.is_array() {
        bail!("its answer is no message; see --model-api");
    } else if stop == "refusal" {
        bail!("the model refused the request");
    }
    let uses = json::items(content).iter().filter(|block| block["type"] == "tool_use");
    let call = |block: &Value| Requested {
        id: string(&block["id"]),
        name: string(&block["name"]),
        arguments: block["input"].clone(),
    };
    Ok(Reply {
        text: text_of(content),
        calls: uses.map(call).collect(),
        is_cut: stop == "max_tokens" || stop == "model_context_window_exceeded",
        tokens: ["input_tokens", "output_tokens"]
            .map(|key| body["usage"][key].as_u64().unwrap_or(0)),
        message: json!({"role": "assistant", "content": content}),
    })
}
