//! The wire formats: OpenAI's Responses and Chat Completions, and Anthropic's Messages.

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use url::Url;

use crate::gather::tool_runner::ToolResult;
use crate::util::json;

/// Room for a model that reasons before it answers.
const REPLY_TOKENS: usize = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Api {
    #[default]
    Openai,
    Anthropic,
}

/// What an endpoint speaks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wire {
    Responses,
    /// With its name for the limit on a reply's tokens. Some servers take only the older one.
    Completions(&'static str),
    Messages,
}

/// A tool as it is offered.
pub struct Definition {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

/// A conversation so far.
#[derive(Default)]
pub struct Chat<'a> {
    pub system: &'a str,
    pub tools: &'a [Definition],
    pub messages: Vec<Value>,
}

impl<'a> Chat<'a> {
    pub fn new(system: &'a str, tools: &'a [Definition], request: &str) -> Self {
        Self { system, tools, messages: vec![json!({"role": "user", "content": request})] }
    }
}

pub struct Reply {
    pub text: String,
    pub calls: Vec<Requested>,
    /// It ran out of tokens, so it does not show what the model would have done.
    pub is_cut: bool,
    /// The model or a filter declined to answer.
    pub is_withheld: bool,
    /// The input and the output.
    pub tokens: [u64; 2],
    /// The reply as it must be sent back, with whatever else the API put there.
    messages: Vec<Value>,
}

impl Reply {
    pub fn is_empty(&self) -> bool {
        self.text.trim().is_empty() && self.calls.is_empty()
    }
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

    /// OpenAI's current models take tools only through Responses. Most other servers lack that.
    pub fn wire(self, base: &Url) -> Wire {
        let path = base.path().trim_end_matches('/');
        let is_openai = base.host_str().is_some_and(|host| host.ends_with(".openai.com"))
            || is_azure(base) && path.ends_with("/openai/v1");
        match self {
            Self::Anthropic => Wire::Messages,
            Self::Openai if is_openai || path.ends_with("/responses") => Wire::Responses,
            Self::Openai => Wire::Completions("max_completion_tokens"),
        }
    }

    pub fn headers(self, base: &Url, key: Option<&str>) -> Vec<(&'static str, String)> {
        let mut headers = vec![("content-type", "application/json".to_owned())];
        if self == Self::Anthropic {
            headers.push(("anthropic-version", "2023-06-01".into()));
        }
        headers.extend(key.map(|key| match self {
            // Azure takes only a token of Entra's, which is a JWT, as a bearer's.
            Self::Openai if is_azure(base) && !key.starts_with("eyJ") => ("api-key", key.into()),
            Self::Openai => ("authorization", format!("Bearer {key}")),
            Self::Anthropic => ("x-api-key", key.into()),
        }));
        headers
    }
}

fn is_azure(base: &Url) -> bool {
    base.host_str().is_some_and(|host| host.ends_with(".azure.com"))
        || base.path().starts_with("/openai/deployments/")
        || base.query_pairs().any(|(name, _)| name == "api-version")
}

impl Wire {
    /// The address to post to. `base` may already have some or all of its path.
    pub fn endpoint(self, base: &Url) -> Url {
        let path = base.path().trim_end_matches('/');
        let ends = ["/chat/completions", "/responses", "/messages"];
        let whole = ends.iter().find_map(|end| path.strip_suffix(end));
        let (root, lacks_version) =
            (whole.unwrap_or(path), whole.is_none() && !path.ends_with("/v1"));
        let version =
            if lacks_version && (path.is_empty() || self == Self::Messages) { "/v1" } else { "" };
        let end = match self {
            Self::Completions(_) => ends[0],
            Self::Responses => ends[1],
            Self::Messages => ends[2],
        };
        let mut url = base.clone();
        url.set_path(&format!("{root}{version}{end}"));
        url
    }

    /// What to speak instead, if that is what a refusal asks for.
    pub fn after_refusal(self, said: &str) -> Option<Self> {
        match self {
            Self::Completions(_) if said.contains("/v1/responses") => Some(Self::Responses),
            Self::Completions(limit @ "max_completion_tokens") if said.contains(limit) => {
                Some(Self::Completions("max_tokens"))
            }
            _ => None,
        }
    }

    fn tool(self, Definition { name, description, schema }: &Definition) -> Value {
        let mut tool = json!({"name": name});
        if !description.is_empty() {
            tool["description"] = description.as_str().into();
        }
        tool[if self == Self::Messages { "input_schema" } else { "parameters" }] = schema.clone();
        match self {
            Self::Completions(_) => return json!({"type": "function", "function": tool}),
            // Left to itself, it makes each schema strict, and so each optional parameter required.
            Self::Responses => (tool["type"], tool["strict"]) = ("function".into(), false.into()),
            Self::Messages => {}
        }
        tool
    }

    /// No temperature is set, because clients set none and the newer models refuse one.
    pub fn request(self, model: &str, chat: &Chat) -> Value {
        let mut body = match self {
            Self::Responses => json!({
                "model": model,
                "max_output_tokens": REPLY_TOKENS,
                "instructions": chat.system,
                "input": chat.messages,
                // The provider then keeps nothing, so the model's reasoning must be sent back to it.
                "store": false,
                "include": ["reasoning.encrypted_content"],
            }),
            Self::Completions(limit) => {
                let system = json!({"role": "system", "content": chat.system});
                let messages: Vec<_> = [&system].into_iter().chain(&chat.messages).collect();
                json!({"model": model, limit: REPLY_TOKENS, "messages": messages})
            }
            Self::Messages => json!({
                "model": model,
                "max_tokens": REPLY_TOKENS,
                "system": chat.system,
                "messages": chat.messages,
            }),
        };
        if !chat.tools.is_empty() {
            body["tools"] = chat.tools.iter().map(|tool| self.tool(tool)).collect();
        }
        body
    }

    pub fn reply(self, body: &Value) -> Result<Reply> {
        match self {
            Self::Responses => response(body),
            Self::Completions(_) => completion(body),
            Self::Messages => message(body),
        }
    }

    /// Adds a reply, and what came of each of its calls.
    pub fn go_on(self, chat: &mut Chat, reply: Reply, results: Vec<ToolResult>) {
        chat.messages.extend(reply.messages);
        let results = reply.calls.iter().zip(results).map(|(call, result)| match self {
            Self::Responses => {
                json!({"type": "function_call_output", "call_id": call.id, "output": result.text})
            }
            Self::Completions(_) => {
                json!({"role": "tool", "tool_call_id": call.id, "content": result.text})
            }
            Self::Messages => json!({
                "type": "tool_result",
                "tool_use_id": call.id,
                "content": result.text,
                "is_error": result.is_error,
            }),
        });
        match self {
            Self::Messages => {
                chat.messages.push(json!({"role": "user", "content": results.collect::<Value>()}))
            }
            _ => chat.messages.extend(results),
        }
    }
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn text_of(blocks: &Value) -> String {
    json::items(blocks).iter().filter_map(|block| block["text"].as_str()).collect()
}

fn arguments(sent: &Value) -> Value {
    match sent {
        Value::String(text) if text.trim().is_empty() => json!({}),
        Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| json!(text)),
        Value::Null => json!({}),
        other => other.clone(),
    }
}

fn response(body: &Value) -> Result<Reply> {
    let output = body["output"].as_array().context("its answer is no response; see --model-api")?;
    let of_type = |kind: &'static str| output.iter().filter(move |item| item["type"] == kind);
    let call = |item: &Value| Requested {
        id: string(&item["call_id"]),
        name: string(&item["name"]),
        arguments: arguments(&item["arguments"]),
    };
    let mut parts = of_type("message").flat_map(|item| json::items(&item["content"]));
    Ok(Reply {
        text: of_type("message").map(|item| text_of(&item["content"])).collect(),
        calls: of_type("function_call").map(call).collect(),
        is_cut: body["status"] == "incomplete",
        is_withheld: parts.any(|part| part["type"] == "refusal")
            || body["incomplete_details"]["reason"] == "content_filter",
        tokens: ["input_tokens", "output_tokens"]
            .map(|key| body["usage"][key].as_u64().unwrap_or(0)),
        messages: output.clone(),
    })
}

fn completion(body: &Value) -> Result<Reply> {
    let choice = &body["choices"][0];
    let message = Some(&choice["message"]).filter(|message| message.is_object());
    let message = message.context("its answer is no chat completion; see --model-api")?;
    let call = |call: &Value| Requested {
        id: string(&call["id"]),
        name: string(&call["function"]["name"]),
        arguments: arguments(&call["function"]["arguments"]),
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
        is_withheld: json::filled(&message["refusal"]).is_some()
            || choice["finish_reason"] == "content_filter",
        messages: vec![message],
    })
}

fn message(body: &Value) -> Result<Reply> {
    let (content, stop) = (&body["content"], &body["stop_reason"]);
    if !content.is_array() {
        bail!("its answer is no message; see --model-api");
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
        is_withheld: stop == "refusal",
        messages: vec![json!({"role": "assistant", "content": content})],
    })
}

#[test]
fn each_kind_of_url_gets_its_endpoint_and_its_header() {
    for (api, base, path, header) in [
        (Api::Openai, Api::Openai.usual_url(), "/v1/responses", "authorization"),
        (Api::Openai, "https://a.openai.azure.com/openai/v1/", "/openai/v1/responses", "api-key"),
        (
            Api::Openai,
            "https://a.test/openai/deployments/b",
            "/openai/deployments/b/chat/completions",
            "api-key",
        ),
        (Api::Openai, "https://a.test/openai/v1", "/openai/v1/chat/completions", "authorization"),
        (Api::Openai, "http://localhost:11434", "/v1/chat/completions", "authorization"),
        (Api::Anthropic, "https://a.test/proxy", "/proxy/v1/messages", "x-api-key"),
        (Api::Anthropic, "https://a.test/v1/messages", "/v1/messages", "x-api-key"),
    ] {
        let base = Url::parse(base).unwrap();
        assert_eq!(api.wire(&base).endpoint(&base).path(), path);
        assert_eq!(api.headers(&base, Some("key")).pop().unwrap().0, header);
    }
}
