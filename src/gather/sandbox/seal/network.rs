//! The network inside the sandbox: loopback alone, with every IPv4 address routed to it.

use std::io::Read;
use std::os::fd::OwnedFd;

use anyhow::Result;
use socket2::{Domain, Protocol, SockFilter, Socket, Type};

const LOOPBACK: u32 = 1;

#[derive(serde::Serialize, serde::Deserialize)]
pub enum SocketKind {
    Tcp,
    TcpV6,
    NameServer,
    Refusals,
}

pub fn set_up() -> Result<()> {
    // The setting belongs to the sandbox's network.
    std::fs::write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0")?;
    let up = (libc::IFF_UP as u32).to_ne_bytes();
    // struct ifinfomsg: family and type, index, flags, and the flags that change.
    request(libc::RTM_NEWLINK, 0, &[[0; 4], LOOPBACK.to_ne_bytes(), up, up].concat())?;
    // struct rtmsg and one attribute, for `ip route add local 0.0.0.0/0 dev lo`.
    let route = [
        &[libc::AF_INET as u8, 0, 0, 0][..],
        &[libc::RT_TABLE_LOCAL, libc::RTPROT_BOOT, libc::RT_SCOPE_HOST, libc::RTN_LOCAL],
        &[0; 4],
        &8u16.to_ne_bytes(),
        &libc::RTA_OIF.to_ne_bytes(),
        &LOOPBACK.to_ne_bytes(),
    ];
    request(libc::RTM_NEWROUTE, libc::NLM_F_CREATE, &route.concat())
}

/// Sends one request over netlink, and waits for its acknowledgement.
fn request(kind: u16, flags: i32, body: &[u8]) -> Result<()> {
    let mut socket = Socket::new(libc::AF_NETLINK.into(), Type::RAW, None)?;
    let flags = (flags | libc::NLM_F_REQUEST | libc::NLM_F_ACK) as u16;
    let length = (size_of::<libc::nlmsghdr>() + body.len()) as u32;
    let header = [&length.to_ne_bytes()[..], &kind.to_ne_bytes(), &flags.to_ne_bytes(), &[0; 8]];
    socket.send(&[&header.concat(), body].concat())?;
    let mut reply = [0; 20];
    socket.read_exact(&mut reply)?;
    match i32::from_ne_bytes([reply[16], reply[17], reply[18], reply[19]]) {
        0 => Ok(()),
        error => Err(std::io::Error::from_raw_os_error(-error).into()),
    }
}

pub fn socket(kind: SocketKind) -> Result<OwnedFd> {
    let socket = match kind {
        SocketKind::Tcp => Socket::new(Domain::IPV4, Type::STREAM, None)?,
        SocketKind::TcpV6 => Socket::new(Domain::IPV6, Type::STREAM, None)?,
        SocketKind::NameServer => std::net::UdpSocket::bind("127.0.0.1:53")?.into(),
        SocketKind::Refusals => refusals()?,
    };
    socket.set_nonblocking(true)?;
    Ok(socket.into())
}

/// A raw socket that gets only the packets which refuse a connection: resets with the sequence number 0.
fn refusals() -> Result<Socket> {
    use libc::{
        BPF_B, BPF_IND, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_LDX, BPF_MSH, BPF_RET, BPF_W,
    };
    let (flags_at, sequence_at, reset) = (13, 4, 0x04);
    let program = [
        (BPF_LDX | BPF_B | BPF_MSH, 0, 0),
        (BPF_LD | BPF_B | BPF_IND, 0, flags_at),
        (BPF_JMP | BPF_JSET, 3, reset),
        (BPF_LD | BPF_W | BPF_IND, 0, sequence_at),
        (BPF_JMP | BPF_JEQ, 1, 0),
        (BPF_RET, 0, 64),
        (BPF_RET, 0, 0),
    ];
    let socket = Socket::new(Domain::IPV4, Type::RAW, Some(Protocol::TCP))?;
    let step = |(code, else_skip, value): (u32, u8, u32)| {
        SockFilter::new(code as u16, 0, else_skip, value)
    };
    socket.attach_filter(&program.map(step))?;
    Ok(socket)
}
