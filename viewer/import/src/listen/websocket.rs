//! The WebSocket handshake. Any page that the user visits can ask the browser for one, so its origin is checked.

use std::net::IpAddr;
use std::time::Instant;

use tungstenite::handshake::server::{ErrorResponse, Request, Response};
use tungstenite::http::{StatusCode, Uri, header};
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{HandshakeError, WebSocket};

use super::Server;
use super::connection::MAX_LINE_BYTES;
use super::polling_stream::PollingStream;
use crate::shortened;

/// Gives the socket, and the token in its URL.
pub(super) fn accept(
    server: &Server,
    stream: PollingStream,
) -> Result<(WebSocket<PollingStream>, Option<String>), String> {
    let (mut token, mut refusal, start) = (None, None, Instant::now());
    let check = |request: &Request, mut response: Response| {
        let mut query = form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
        token = query.find(|(key, _)| key == "token").map(|(_, token)| token.into_owned());
        let origins = request.headers().get_all(header::ORIGIN).into_iter();
        let mut origins = origins.map(|origin| String::from_utf8_lossy(origin.as_bytes()));
        refusal = match origins.find(|origin| !is_allowed(origin, &server.options.origins)) {
            Some(origin) => {
                Some(format!("it is a websocket page from {0}; allow it with --origin {0}", shortened(&origin)))
            }
            None => token.as_deref().and_then(|token| server.accepts(Some(token)).err()),
        };
        // A client that asks for subprotocols gives up unless one is granted. Lines are all that any can carry here.
        let protocols = request.headers().get(header::SEC_WEBSOCKET_PROTOCOL).and_then(|list| list.to_str().ok());
        if let Some(first) = protocols.and_then(|list| list.split(',').next()?.trim().parse().ok()) {
            response.headers_mut().insert(header::SEC_WEBSOCKET_PROTOCOL, first);
        }
        let mut forbidden = ErrorResponse::new(None);
        *forbidden.status_mut() = StatusCode::FORBIDDEN;
        if refusal.is_some() { Err(forbidden) } else { Ok(response) }
    };
    let config = WebSocketConfig::default().max_message_size(Some(MAX_LINE_BYTES)).max_frame_size(Some(MAX_LINE_BYTES));
    let result = {
        let mut handshake = tungstenite::accept_hdr_with_config(stream, check, Some(config));
        loop {
            match handshake {
                Ok(socket) => break Ok(socket),
                Err(HandshakeError::Interrupted(rest)) if start.elapsed() < server.options.timeout => {
                    handshake = rest.handshake()
                }
                Err(HandshakeError::Interrupted(_)) => break Err("it took too long to set up a WebSocket".to_owned()),
                Err(HandshakeError::Failure(error)) => break Err(format!("it set up no WebSocket: {error}")),
            }
        }
    };
    result.map(|socket| (socket, token)).map_err(|why| refusal.unwrap_or(why))
}

/// Whether a page is on this computer, or among those `allowed`. `null` is neither: any site can have it.
fn is_allowed(origin: &str, allowed: &[String]) -> bool {
    let is_local = |host: &str| {
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        host == "localhost" || host.ends_with(".localhost") || address.is_ok_and(|address| address.is_loopback())
    };
    allowed.iter().any(|allowed| allowed.trim_end_matches('/').eq_ignore_ascii_case(origin))
        || origin.parse::<Uri>().is_ok_and(|uri| uri.host().is_some_and(is_local))
}
