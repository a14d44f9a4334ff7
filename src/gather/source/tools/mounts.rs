//! The prefix that a FastMCP server's tools get when another server mounts it.

use super::Found;
use super::registrations::is_tool_name;
use crate::gather::source::syntax::{Kind, Program, Ref};
use crate::gather::source::tree::File;
use crate::util::text::among;

/// How many servers may be mounted one in the other.
const DEEPEST: usize = 4;

pub struct Mount<'a> {
    parent: Ref<'a>,
    child: Ref<'a>,
    prefix: Option<String>,
}

pub fn mounts<'a>(program: &Program<'a>, files: &[usize]) -> Vec<Mount<'a>> {
    let may_mount = |file: &File| {
        file.name.ends_with(".py")
            && (file.text.contains(".mount(") || file.text.contains(".import_server("))
    };
    let mut found = Vec::new();
    for root in program.roots(files, may_mount) {
        root.expr.walk(&mut |call| found.extend(mount(program, root.to(call))));
    }
    found
}

fn mount<'a>(program: &Program<'a>, call: Ref<'a>) -> Option<Mount<'a>> {
    if !among(call.expr.last_name(), "mount import_server") {
        return None;
    }
    let named = |key: &str| call.expr.named(key);
    let arguments = ["prefix", "namespace", "server"].into_iter().filter_map(named);
    let arguments: Vec<_> =
        arguments.chain(call.expr.positional()).map(|own| call.to(own)).collect();
    let child = *arguments.iter().find(|own| program.text(**own).is_none())?;
    let prefix = arguments.iter().find_map(|own| program.whole_text(*own));
    // A web application mounts another under a path.
    let is_server = prefix.as_deref().is_none_or(is_tool_name);
    let parent = call.to(call.expr.receiver()?);
    is_server.then_some(Mount { parent, child, prefix })
}

/// What `server` is, also as `module.server` or as the result of a function that builds it.
fn identity<'a>(program: &Program<'a>, server: Ref<'a>) -> Ref<'a> {
    let value = program.value(server);
    let built = || {
        let Kind::Call(callee, _) = &value.expr.kind else { return None };
        let (at, function) = program.function(value.to(callee))?;
        Some(program.value(at.to(function.returns().pop()?)))
    };
    program.in_module(value).map(|own| program.value(own)).or_else(built).unwrap_or(value)
}

impl<'a> Found<'a> {
    pub(super) fn mount(&mut self, program: &Program<'a>, mounts: &[Mount<'a>]) {
        for _ in 0..DEEPEST {
            let Some(server) = self.server.filter(|_| !mounts.is_empty()) else { return };
            let own = identity(program, server);
            let is_own = |mount: &&Mount<'a>| {
                let is_unbound =
                    matches!(own.expr.kind, Kind::Name(_)) && mount.child.file == own.file;
                identity(program, mount.child).is(own)
                    || is_unbound && mount.child.expr.path() == self.owner
            };
            let Some(mount) = mounts.iter().find(is_own) else { return };
            if let Some(prefix) = &mount.prefix {
                self.name = format!("{prefix}_{}", self.name);
                self.definition["name"] = self.name.as_str().into();
                self.owner = mount.parent.expr.path();
            }
            self.is_mounted |= mount.child.file != self.file;
            self.server = Some(mount.parent);
        }
    }
}
