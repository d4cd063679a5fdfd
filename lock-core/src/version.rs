//! Row versions, and the rule for when a form is out of date.

use alloc::{string::String, string::ToString};
use core::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::User;

/// The application's row version: a JSON number or decimal string coming in, a string going out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u64);

impl Version {
    pub const EXPECTED: &str = "a whole number from 0 to 2^63";

    pub fn new(number: u64) -> Option<Self> {
        (number <= 1 << 63).then_some(Self(number))
    }

    pub fn get(self) -> u64 {
        self.0
    }
}

impl FromStr for Version {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.trim_ascii().parse().ok();
        number.and_then(Self::new).ok_or(Self::EXPECTED)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_u64(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(NumberOrText)
        } else {
            let number = u64::deserialize(deserializer)?;
            Self::new(number).ok_or_else(|| de::Error::custom(Self::EXPECTED))
        }
    }
}

/// Many languages write a computed 5000 as `5000.0`. Past 2^53 that may have lost digits.
#[expect(clippy::cast_possible_truncation, reason = "it is whole and in range")]
pub(crate) fn whole<E: de::Error>(number: f64, expected: &dyn de::Expected) -> Result<i64, E> {
    if number % 1.0 == 0.0 && number.abs() < 9_007_199_254_740_992.0 {
        return Ok(number as i64);
    }
    Err(E::invalid_type(de::Unexpected::Float(number), expected))
}

struct NumberOrText;

impl de::Visitor<'_> for NumberOrText {
    type Value = Version;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Version::EXPECTED)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Version, E> {
        Version::new(number).ok_or_else(|| E::invalid_value(de::Unexpected::Unsigned(number), &self))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Version, E> {
        let text = whole(number, &self)?.to_string();
        self.visit_str(&text)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Version, E> {
        text.parse().map_err(|_| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}

/// The newest version that `saved` reported.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Saved {
    pub version: Version,
    pub by: User,
    /// The [mark](crate::Token::mark) of the token that saved. Only its own user is sent it.
    pub mark: Option<String>,
}

/// What a form was made from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Basis {
    pub version: Option<Version>,
    /// The record's epoch when the page first heard from the service. `forget` raises it.
    pub epoch: Option<u64>,
    /// The mark of the last token that the page was given.
    pub mark: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Staleness {
    Deleted,
    Overtaken,
}

impl Basis {
    /// Why a form made from this basis may no longer be saved, if so.
    pub fn staleness(&self, saved: Option<&Saved>, epoch: u64) -> Option<Staleness> {
        if self.epoch.is_some_and(|own| own < epoch) {
            return Some(Staleness::Deleted);
        }
        let saved = saved?;
        (self.version? < saved.version && !self.made(saved)).then_some(Staleness::Overtaken)
    }

    /// Whether the save came from this very form, which then adopts its version.
    pub fn made(&self, saved: &Saved) -> bool {
        self.mark.is_some() && self.mark == saved.mark
    }
}
