//! Reading an admin ticket, and keeping it for this tab. Only the service can say whether it is valid.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use lock_core::api::Name;
use serde::Deserialize;
use web_sys::Storage;

use crate::dom;

const STORAGE_KEY: &str = "editlock-console-ticket";

#[derive(Debug, Deserialize)]
pub struct Claims {
    pub sub: Name,
    pub name: Option<String>,
    pub space: Name,
    role: String,
}

#[derive(Debug)]
pub struct Ticket {
    pub text: String,
    pub claims: Claims,
}

impl Ticket {
    pub fn read(pasted: &str) -> Result<Self, String> {
        // A terminal breaks a long ticket into lines, and a copied header or JSON value has more around it.
        let text: String =
            pasted.split_whitespace().filter(|word| !word.eq_ignore_ascii_case("bearer")).collect();
        let text = text.trim_matches(['"', '\'']).to_owned();
        let decode = |part| BASE64_URL_SAFE_NO_PAD.decode(part).ok();
        let parts: Option<Vec<_>> = text.split('.').map(decode).collect();
        let Some([_, claims, _]) = parts.as_deref() else {
            return Err("That is not a whole ticket. A ticket is a JWT: three parts, joined by dots.".into());
        };
        let claims: Claims = serde_json::from_slice(claims)
            .map_err(|cause| format!("That is not an editlock ticket: {cause}."))?;
        if claims.role != "admin" {
            return Err(format!("The console needs the role “admin”; this ticket has “{}”.", claims.role));
        }
        Ok(Self { text, claims })
    }

    /// Where the browser refuses storage, a reload asks for the ticket again.
    pub fn keep(&self) {
        storage().and_then(|storage| storage.set_item(STORAGE_KEY, &self.text).ok());
    }
}

fn storage() -> Option<Storage> {
    dom::window().session_storage().ok()?
}

pub fn kept() -> Option<String> {
    storage()?.get_item(STORAGE_KEY).ok()?
}

pub fn forget() {
    storage().and_then(|storage| storage.remove_item(STORAGE_KEY).ok());
}

#[cfg(test)]
mod tests {
    use super::*;

    fn jwt(claims: &str) -> String {
        format!("e30.{}.c2ln", BASE64_URL_SAFE_NO_PAD.encode(claims))
    }

    #[test]
    fn reads_a_ticket_however_it_was_copied() {
        let clean = jwt(r#"{"sub":7,"space":"租户","role":"admin"}"#);
        let (head, tail) = clean.split_at(20);
        for pasted in [format!("{clean}\n"), format!("Bearer {clean}"), format!("\"{head}\r\n {tail}\"")] {
            let ticket = Ticket::read(&pasted).unwrap();
            assert_eq!((&*ticket.text, &*ticket.claims.sub, &*ticket.claims.space), (&*clean, "7", "租户"));
        }
    }

    #[test]
    fn names_what_is_wrong() {
        for (pasted, cause) in [
            (String::new(), "not a whole ticket"),
            ("e30.e30".into(), "not a whole ticket"),
            ("e30.e30.签名".into(), "not a whole ticket"),
            (jwt(r#"{"sub":"a","role":"admin"}"#), "missing field `space`"),
            (jwt(r#"{"sub":"a","space":"s","role":"server"}"#), "this ticket has “server”"),
        ] {
            let error = Ticket::read(&pasted).unwrap_err();
            assert!(error.contains(cause), "{pasted}: {error}");
        }
    }
}
