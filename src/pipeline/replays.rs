//! Gives both commits the same calls, and again where that is needed to confirm a difference.

use super::folder_map::FolderMap;
use crate::gather::ServerSpec;
use crate::gather::probes::replay::{self, Replayer};
use crate::judge::facts::behaviour::differ;
use crate::model::catalog::Tool;
use crate::model::evidence::{Evidence, Replays};

/// One commit's server.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub spec: &'a ServerSpec,
    pub tools: &'a [Tool],
}

/// Plans the calls from the base's `evidence`, and makes them while the base is checked out.
///
/// `head` is given if it can run now. It cannot after a build, which may have installed the base over it.
pub async fn with_base(
    evidence: &Evidence,
    base: Side<'_>,
    head: Option<Side<'_>>,
    map: &FolderMap,
) -> Result<Replays, String> {
    if let Some(reason) = &evidence.probes.sandbox.reason {
        return Err(format!("the base did not run in the sandbox. {reason}"));
    }
    let script = replay::script(evidence);
    let own_script = map.script_for_base(&script);
    let base = Replayer::new(base.spec, base.tools, &own_script);
    let mut replays = Replays { script: script.clone(), ..Replays::default() };
    let Some(head) = head.map(|head| Replayer::new(head.spec, head.tools, &script)) else {
        let (first, second) = tokio::try_join!(base.first(), base.second())?;
        return Ok(Replays { base: vec![map.replay(first), map.replay(second)], ..replays });
    };
    let (own, other) = tokio::try_join!(base.first(), head.first())?;
    (replays.base, replays.head) = (vec![map.replay(own)], vec![other]);
    if differ(&replays) {
        let (own, other) = tokio::try_join!(base.second(), head.second())?;
        replays.base.push(map.replay(own));
        replays.head.push(other);
    }
    Ok(replays)
}

/// Makes the calls of the head, unless [`with_base`] has.
pub async fn with_head(mut replays: Replays, head: Side<'_>) -> Result<Replays, String> {
    if replays.head.is_empty() {
        let script = replays.script.clone();
        let head = Replayer::new(head.spec, head.tools, &script);
        replays.head.push(head.first().await?);
        if differ(&replays) {
            replays.head.push(head.second().await?);
        }
    }
    Ok(replays)
}
