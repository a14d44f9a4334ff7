use crate::judge::rules::prelude::*;
use crate::model::evidence::{Manifest, ManifestKind, Package, Project, is_placeholder};
use crate::util::json;
use crate::util::text::some_of;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "manifest-mismatch",
    category: Category::Protocol,
    needs: Needs::Package,
    severity: Warn,
    cost: 0.15,
    traits: &[],
    summary: "server.json or an MCPB manifest disagrees with the package or the running server",
    why: "Users install and set up what the manifest describes, and get something else.",
    fix: "Bring the manifest up to date, in the step that makes a release.",
    example: None,
    check,
};

/// What is wrong, and the pointer to it.
type Faults = Vec<(String, String)>;

fn check(facts: &Facts, out: &mut Findings) {
    let Some(package) = &facts.evidence.package else { return };
    for manifest in &package.manifests {
        let mut faults = package
            .project
            .iter()
            .flat_map(|project| of_identity(manifest, project))
            .collect::<Faults>();
        if facts.evidence.has_listing() && manifest.kind == ManifestKind::Bundle {
            faults.extend(of_tools(facts, manifest));
        }
        for (fault, pointer) in faults {
            report(out, manifest, &fault, &pointer);
        }
        // A name may be put together at run time, and a variable may be only for the tests.
        for (fault, pointer) in of_variables(manifest, package) {
            report(out, manifest, &fault, &pointer).severity(Info);
        }
    }
}

fn report<'a>(
    out: &'a mut Findings,
    manifest: &Manifest,
    fault: &str,
    pointer: &str,
) -> &'a mut crate::judge::finding::Finding {
    let finding = out.server(format!("{} {fault}", code(&manifest.file)));
    finding.location = manifest.at(pointer);
    finding.key(format!("{} {pointer}", manifest.file)).share(0.25)
}

fn of_identity(manifest: &Manifest, project: &Project) -> Faults {
    let (mut faults, name) = (Faults::new(), manifest.value["name"].as_str().unwrap_or_default());
    let mut version = "/version".to_owned();
    if manifest.kind == ManifestKind::Registry {
        let Some((pointer, _)) = manifest.entry_of(project) else {
            let is_listed = json::items(&manifest.value["packages"])
                .iter()
                .any(|own| own["registryType"] == project.registry);
            let fault =
                (format!("names another package than {}", code(&project.name)), "/packages".into());
            return Vec::from_iter((is_listed && project.registry != "mcpb").then_some(fault));
        };
        version = format!("{pointer}/version");
        if project.claims.as_deref() != Some(name) {
            let proof = if project.registry == "npm" {
                "`mcpName` in package.json"
            } else {
                "a line `mcp-name:` in the README"
            };
            faults.push((
                format!("has the name {}, which the registry wants to find as {proof}", code(name)),
                "/name".into(),
            ));
        }
    }
    let stated = manifest.value.pointer(&version).and_then(|own| own.as_str());
    if let Some(stated) = stated.filter(|own| {
        *own != project.version && !is_placeholder(own) && !is_placeholder(&project.version)
    }) {
        faults.push((
            format!("has the version {}, and the package {}", code(stated), code(&project.version)),
            version,
        ));
    }
    faults
}

fn of_tools(facts: &Facts, manifest: &Manifest) -> Faults {
    let declared: Vec<_> = json::items(&manifest.value["tools"])
        .iter()
        .filter_map(|own| own["name"].as_str())
        .collect();
    let absent: Vec<_> = declared.iter().filter(|name| facts.tool(name).is_none()).collect();
    let is_whole = !declared.is_empty() && manifest.value["tools_generated"] != true;
    let undeclared: Vec<_> = facts
        .tools
        .iter()
        .map(|tool| tool.name)
        .filter(|name| is_whole && !declared.contains(name))
        .collect();
    let faults = [
        (!absent.is_empty()).then(|| {
            (format!("lists {}, which the server lacks", some_of(absent, 5)), "/tools/0".into())
        }),
        (!undeclared.is_empty())
            .then(|| (format!("leaves out {}", some_of(undeclared, 5)), "/tools".into())),
    ];
    faults.into_iter().flatten().collect()
}

fn of_variables(manifest: &Manifest, package: &Package) -> Faults {
    let declared = manifest.variables(package.project.as_ref());
    // An interpreter reads these itself.
    let is_own = |name: &str| {
        !["PYTHON", "NODE_", "UV_", "PATH"].iter().any(|start| name.starts_with(start))
    };
    let unread = declared.iter().filter(|(_, name)| package.unread.contains(*name) && is_own(name));
    let mut faults: Faults = unread
        .map(|(pointer, name)| {
            (format!("sets {}, which no code of the package names", code(name)), pointer.clone())
        })
        .collect();
    let starts_it = package
        .project
        .as_ref()
        .is_some_and(|own| own.registry == "mcpb" || manifest.entry_of(own).is_some());
    let given: Vec<_> = package
        .given
        .iter()
        .filter(|name| starts_it && is_own(name) && declared.iter().all(|(_, own)| own != name))
        .collect();
    faults.extend((!given.is_empty()).then(|| {
        (
            format!("does not ask for {}, which this audit was given", some_of(given, 5)),
            String::new(),
        )
    }));
    faults
}
