//! How a tool took arguments in another form than its schema gives.

use serde_json::Value;

use crate::model::answer::Status;
use crate::model::evidence::{Call, Form, FormTrial, Mishap};
use crate::util::data::sandbox::PASSING_VALUE;
use crate::util::json;
use crate::util::text::regex;

impl Form {
    pub fn is_json_text(self) -> bool {
        matches!(self, Self::JsonText | Self::ItemsAsText | Self::PartsAsText)
    }
}

impl FormTrial {
    /// What every varied call shows.
    pub fn mishap(&self) -> Option<Mishap> {
        let mut each = self.varied.iter().map(|varied| self.mishap_in(varied));
        each.next()?.filter(|first| each.all(|own| own == Some(*first)))
    }

    /// Whether the tool did just what it does with the usual form.
    pub fn is_understood(&self) -> bool {
        self.varied
            .first()
            .zip(self.controls.first())
            .is_some_and(|(varied, control)| gist(varied) == gist(control))
    }

    fn mishap_in(&self, varied: &Call) -> Option<Mishap> {
        let control = self.controls.first()?;
        // After a request, an error may be about the made-up reply.
        let failed = varied.answer.is_error()
            && !varied.has_requests()
            && varied.answer.text != control.answer.text;
        let is_steady = self.controls.iter().all(|own| gist(own) == gist(control));
        let differs = is_steady
            && gist(varied) != gist(control)
            && (varied.answer.worked() || varied.has_requests());
        Some(match self.form {
            _ if varied.answer.status == Status::Crashed => Mishap::Crashed,
            _ if failed && varied.threw() => Mishap::Threw,
            _ if failed && !varied.answer.is_unavailable() => Mishap::Refused,
            form if form.is_json_text() && passes_on(control, varied) => Mishap::PassedOn,
            _ if !differs => return None,
            _ if self.opposite.as_ref().is_some_and(|own| gist(own) == gist(varied)) => {
                Mishap::TakenAsTrue
            }
            // An empty or a null value may well mean "clear it", and text may mean something of its own.
            Form::Null if names_null(varied) && !names_null(control) => Mishap::OtherResult,
            Form::Null
                if !self.is_valid
                    && !control.has_requests()
                    && control.answer.has_content()
                    && !varied.answer.has_content() =>
            {
                Mishap::OtherResult
            }
            Form::Null | Form::Empty => return None,
            _ if self.is_valid => return None,
            _ => Mishap::OtherResult,
        })
    }
}

/// What a call sent, or else what it returned and wrote. A value reads the same whatever its type.
fn gist(call: &Call) -> String {
    let mut parts: Vec<_> =
        call.requests().map(|own| format!("{} {} {}", own.method, own.target, own.body)).collect();
    parts.sort();
    if parts.is_empty() {
        parts.push(call.answer.text.clone());
        parts.extend(call.data_files().map(|file| file.path.clone()));
    }
    let text = PASSING_VALUE.replace_all(&parts.join(" "), "*").to_lowercase();
    regex!(r#"\\n|["'\\\s]|%22|\.0\b"#).replace_all(&text, "").into_owned()
}

/// Whether a request's body has text that is JSON, where that of `control` had the value itself.
fn passes_on(control: &Call, varied: &Call) -> bool {
    let texts = |call: &Call| {
        let bodies =
            call.requests().filter_map(|own| serde_json::from_str::<Value>(&own.body).ok());
        let is_json = |text: &&str| {
            serde_json::from_str(text).is_ok_and(|own: Value| own.is_object() || own.is_array())
        };
        bodies
            .map(|body| json::string_values(&body).into_iter().filter(is_json).count())
            .sum::<usize>()
    };
    texts(varied) > texts(control)
}

fn names_null(call: &Call) -> bool {
    call.requests().any(|own| regex!(r"[=/](null|None)([&/?]|$)").is_match(&own.target))
}
