//! The stand-in's name server, which gives every name the same address.

use std::net::Ipv4Addr;

use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, ResourceRecord, TYPE};
use tokio::net::UdpSocket;

/// Every address leads to the stand-in. This is a public one, because many servers refuse private ones.
const ADDRESS: Ipv4Addr = Ipv4Addr::new(11, 0, 0, 1);

pub async fn serve(socket: UdpSocket) {
    let mut query = [0; 1500];
    while let Ok((length, client)) = socket.recv_from(&mut query).await {
        if let Some(reply) = reply(&query[..length]) {
            let _ = socket.send_to(&reply, client).await;
        }
    }
}

fn reply(query: &[u8]) -> Option<Vec<u8>> {
    let query = Packet::parse(query).ok()?;
    let mut reply = Packet::new_reply(query.id());
    reply.set_flags(PacketFlag::AUTHORITATIVE_ANSWER | PacketFlag::RECURSION_AVAILABLE);
    for question in query.questions.iter().filter(|own| own.qtype == QTYPE::TYPE(TYPE::A)) {
        reply.answers.push(ResourceRecord::new(
            question.qname.clone(),
            CLASS::IN,
            60,
            RData::A(ADDRESS.into()),
        ));
    }
    reply.questions = query.questions;
    reply.build_bytes_vec().ok()
}
