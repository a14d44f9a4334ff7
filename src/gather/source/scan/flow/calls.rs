//! What a call does with a caller's values, and what it returns.

use super::Walker;
use super::helpers::Call;
use super::taint::{Taint, Variables};
use crate::gather::source::scan::guards::{self, Safety};
use crate::gather::source::scan::sinks::{self, Site};
use crate::gather::source::syntax::{Callee, Expr, Kind, Ref};
use crate::util::text::{among, regex};

impl<'a> Walker<'a, '_, '_> {
    pub(super) fn call(
        &mut self,
        at: Ref<'a>,
        callee: &'a Expr,
        arguments: &'a [Expr],
        variables: &mut Variables,
    ) -> Option<Taint> {
        let name = callee.last_name();
        let receiver =
            if let Kind::Member(receiver, _) = &callee.kind { Some(&**receiver) } else { None };
        if among(name, "format Sprintf concat") {
            let parts = receiver.filter(|_| name != "Sprintf").into_iter().chain(arguments);
            return self.join(at, parts.collect(), variables);
        }
        let object = receiver.and_then(|receiver| self.eval(at.to(receiver), variables));
        if matches!(callee.kind, Kind::Call(..) | Kind::Function(_)) {
            self.eval(at.to(callee), variables);
        }
        if let ([step], Some(_)) = (arguments, receiver)
            && among(name, "map flatMap forEach for_each filter and_then")
        {
            let made = self.each(at.to(step), object.clone(), variables);
            return if name == "filter" { object } else { made };
        } else if let ("map", [step, list]) | ("Array.from", [list, step]) =
            (&*callee.path(), arguments)
        {
            let list = self.eval(at.to(list), variables);
            return self.each(at.to(step), list, variables);
        }
        let given = self.all(at, arguments, variables);
        let call = Call { at, callee, object: &object, given: &given };
        if self.fills_variable(&call, variables) {
            return None;
        }
        self.run(&call, variables)
    }

    /// Follows `list.push(value)`, and Go's `request.BindArguments(&input)`, if `call` is either.
    fn fills_variable(&self, call: &Call<'a, '_>, variables: &mut Variables) -> bool {
        let (name, given) = (call.callee.last_name(), call.given.iter().flatten());
        if let Some(Kind::Name(list)) = call.callee.receiver().map(|receiver| &receiver.kind)
            && among(name, "append extend push push_str unshift WriteString")
        {
            let known = call.object.as_ref().and_then(Taint::item);
            if let Some(worst) = self.worst(known.iter().chain(given)) {
                variables.insert(list.clone(), Taint { has_prefix: true, ..worst.listed() });
            }
            return true;
        } else if among(name, "BindArguments Unmarshal Decode")
            && let Some(Kind::Name(target)) = call.at.expr.items().last().map(|last| &last.kind)
            && let Some(source) = call.object.iter().chain(given).next()
        {
            variables.insert(target.clone(), source.flat());
            return true;
        }
        false
    }

    /// Follows a call into the project's own code, or else takes it for a library's.
    fn run(&mut self, call: &Call<'a, '_>, variables: &mut Variables) -> Option<Taint> {
        let (program, at, name) = (self.notes.program, call.at, call.callee.last_name());
        let is_given = call.given.iter().any(Option::is_some);
        let exported =
            is_given.then(|| sinks::exported_path(program, at.to(call.callee))).flatten();
        let is_exported = exported.is_some();
        let path = exported.unwrap_or_else(|| sinks::true_path(program, at.to(call.callee)));
        let site = Site {
            call: at.expr,
            path: &path,
            code: program.source(at),
            file_text: &program.files[at.file].text,
            language: program.language(at.file),
        };
        let near = self.near_helper(call);
        let key = first_text(at.expr);
        let picked = call.object.as_ref().filter(|own| own.parameter.is_none() && near.is_none());
        // `args.get("city")` and `request.RequireString("city")` pick one argument.
        if let Some((all, key)) =
            picked.zip(key).filter(|(all, _)| !all.has_keys() || name == "get")
        {
            return all
                .part(key)
                .filter(|_| !regex!("^(Get|Require)(Int|Float|Bool)").is_match(name));
        }
        let mut far =
            if near.is_none() && !is_exported { self.far_helpers(call) } else { Vec::new() };
        // In `f(a)(b)`, only `a` is given to `f`.
        if near.is_none() && !matches!(call.callee.kind, Kind::Call(..)) {
            if !self.is_far {
                self.calls.push(at);
            }
            if self.inspect(call, &site, !far.is_empty(), variables) {
                far.clear();
            }
        }
        let helper = near.or(far.first().map(|(helper, _)| *helper));
        let made_safe = self.made_safe(call, &path, helper);
        let result = match (near, helper) {
            (Some(near), _) => self.enter_near(call, near),
            (None, Some(_)) => self.enter_far(call, far),
            (None, None) => self.library_result(call, &path, made_safe),
        };
        if guards::is_check(name) || among(name, "parseInt parseFloat Atoi UUID") {
            self.guard(at, made_safe, variables);
        } else if name == "relative_to" {
            self.guard(at, guards::checks(name), variables);
        }
        result.map(|taint| taint.changed(&|own| own.safe_for = own.safe_for | made_safe))
    }

    /// What `call` makes its arguments safe for, to go by its name and by the code of `helper`.
    fn made_safe(&self, call: &Call<'a, '_>, path: &str, helper: Option<Callee<'a>>) -> Safety {
        let (program, name) = (self.notes.program, call.callee.last_name());
        let first = call.at.expr.items().first().map(|first| call.at.to(first));
        let pattern = match name {
            "replace" | "replaceAll" | "sub" => first.map(|own| program.source(program.value(own))),
            _ => None,
        };
        let by_name = guards::sanitises(path);
        // A `validate` that only asks whether there is a text makes none safe.
        let is_hollow = |helper: Callee<'a>| {
            let mut body = helper.function.body.iter();
            !body.any(|statement| guards::examines_text(program.source(helper.at.to(statement))))
        };
        let sinks =
            if guards::is_check(name) && helper.is_some_and(is_hollow) { 0 } else { by_name.sinks };
        Safety::of(sinks) | pattern.map(guards::escapes).unwrap_or_default()
    }

    /// What a function that is not the project's returns: its own value, unless it passes text on.
    fn library_result(
        &mut self,
        call: &Call<'a, '_>,
        path: &str,
        made_safe: Safety,
    ) -> Option<Taint> {
        let (name, arguments) = (call.callee.last_name(), call.at.expr.items());
        let all = || call.object.iter().chain(call.given.iter().flatten());
        all().next()?;
        let is_field = |own: &Expr| matches!(own.kind, Kind::Field(..));
        let is_rust = self.notes.program.files[call.at.file].name.ends_with(".rs");
        match name {
            // A lookup by the caller's key gives the program's own value.
            "get" => {
                let own = call.object.as_ref()?;
                first_text(call.at.expr).map_or(Some(own.flat()), |key| own.part(key))
            }
            _ if regex!(
                r"(?a)(^|\.)(path\w*|filepath|posix)(\.default)?\.([jJ]oin|resolve)$|^(Path|join|resolve)$"
            )
            .is_match(path)
                && call.object.is_none() =>
            {
                self.joined_path(call.given.to_vec())
            }
            _ if name == "joinpath"
                || name == "join"
                    && is_rust
                    && call.object.as_ref().is_none_or(|own| own.members.is_empty()) =>
            {
                self.joined_path([call.object].into_iter().chain(call.given).cloned().collect())
            }
            // A struct or a data class.
            _ if name.starts_with(char::is_uppercase)
                && arguments.iter().all(is_field)
                && call.object.is_none() =>
            {
                self.collection(call.at, call.given.to_vec())
            }
            _ if among(name, COPIES) => self.worst(all()),
            _ if passes_on(name) || made_safe != Safety::default() => {
                let is_iterated = |taint: &&Taint| name != "join" || taint.item().is_some();
                let taint = all().filter(is_iterated).min_by_key(|taint| taint.safe_for.sinks)?;
                let is_under_base = arguments.len() > 1
                    && (among(name, "join Join urljoin URL")
                        || name.starts_with("replace") && call.object.is_none());
                Some(Taint { has_prefix: taint.has_prefix || is_under_base, ..taint.flat() })
            }
            _ => {
                self.note_unfollowed(call);
                None
            }
        }
    }

    /// The list that `step` makes, from each item of `list`.
    fn each(
        &mut self,
        step: Ref<'a>,
        list: Option<Taint>,
        variables: &mut Variables,
    ) -> Option<Taint> {
        let program = self.notes.program;
        let item = list.and_then(|list| list.item());
        let inner =
            program.local(step, &step.expr.path()).map_or(step, |bound| program.value(bound));
        let made =
            match Callee::of(inner).filter(|own| inner.file == step.file && self.may_enter(*own)) {
                Some(callee) => {
                    let made = self.enter(callee, vec![item.clone()], variables.clone());
                    // A test of each item, as `filter` has, is a check of the list.
                    if let ([Expr { kind: Kind::Return(_), .. }], Some(name)) =
                        (&callee.function.body[..], item.and_then(|item| item.parameter))
                    {
                        let known = self.guarded.entry(name).or_default();
                        *known = *known | guards::checks(program.source(inner));
                    }
                    made
                }
                None => item,
            }?;
        let safe_for = made.safe_for | guards::sanitises(&step.expr.path());
        Some(Taint { safe_for, ..made }.listed())
    }
}

fn first_text(call: &Expr) -> Option<&str> {
    call.items().iter().find_map(|argument| match &argument.kind {
        Kind::Text(text) => Some(text.as_str()),
        _ => None,
    })
}

/// Functions that return a value or a copy of it, with its members as they are.
const COPIES: &str = "assign entries fromEntries freeze structuredClone copy deepcopy dict model_dump \
    items Some Ok ok_or ok_or_else map_err cloned substring removeprefix removesuffix Marshal sub";

// Functions that pass a text on.
const CONSTRUCTORS: &str = r"str|string|path|pathbuf|url|request|new|from";
const PATHS: &str =
    r"join|joinpath|resolve|abspath|realpath|rel(ative|path)?|normpath|normalize|clean|expand\w*";
const TEXTS: &str = r"strip|[lr]strip|trim\w*|lower|upper|to(lower|upper)(case)?";
const CONVERSIONS: &str = r"tostring|to_\w+|as_\w+|into|clone|unwrap\w*|expect";
const CUTS: &str = r"split|slice|replace\w*";
const CODECS: &str = r"encode|decode|b64decode|fromhex|unquote\w*|(query|path)?unescape|decodeuri\w*|bytes|bytesio|parse\w*|safeparse|loads|dumps|stringify";
const COLLECTIONS: &str = r"getarguments|map|filter|iter|collect|append|arg|args|text";
const PARSERS: &str = r"urljoin|urlparse|model_validate";

/// Whether a function or method of this name returns its argument or receiver, reshaped.
fn passes_on(name: &str) -> bool {
    regex!(r"(?ia)^({CONSTRUCTORS}|{PATHS}|{TEXTS}|{CONVERSIONS}|{CUTS}|{CODECS}|{COLLECTIONS}|{PARSERS})$|(Args|Params|Input|Request)$", CONSTRUCTORS, PATHS, TEXTS, CONVERSIONS, CUTS, CODECS, COLLECTIONS, PARSERS)
    .is_match(name)
}
