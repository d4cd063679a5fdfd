//! The two encodings of the page protocol.

use serde::{Deserialize, Serialize};

use crate::{
    api::{Code, Outcome},
    decode, limits,
    page::{Frame, Message, PROTOCOL, PROTOCOL_JSON},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Encoding {
    Postcard,
    Json,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Payload {
    Binary(Vec<u8>),
    Text(String),
}

impl Encoding {
    pub fn named(protocol: &str) -> Outcome<Self> {
        match protocol {
            PROTOCOL => Ok(Self::Postcard),
            PROTOCOL_JSON => Ok(Self::Json),
            _ => Err(Code::UnknownProtocol
                .because(format!("The service speaks {PROTOCOL} and {PROTOCOL_JSON}. Reload the page."))),
        }
    }

    pub fn decode(self, bytes: &[u8]) -> Outcome<Message> {
        if bytes.len() > limits::FRAME_BYTES {
            return Err(Code::TooLarge.because(format!("A message may be {} bytes.", limits::FRAME_BYTES)));
        }
        match self {
            Self::Json => decode::json(bytes),
            Self::Postcard => postcard::from_bytes(bytes).map_err(|cause| {
                Code::InvalidRequest.because(format!("The message is not {PROTOCOL}: {cause}."))
            }),
        }
    }

    pub fn encode(self, frame: &Frame) -> Payload {
        // A frame holds nothing that either format can refuse.
        match self {
            Self::Postcard => Payload::Binary(postcard::to_allocvec(frame).unwrap_or_default()),
            Self::Json => Payload::Text(serde_json::to_string(frame).unwrap_or_default()),
        }
    }
}
