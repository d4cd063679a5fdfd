//! Values that are checked as they are parsed, so that no rule meets a wrong one.

use std::{fmt, ops::Deref};

use chrono::{DateTime, SecondsFormat};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use crate::{Millis, limits, version::whole};

/// Non-empty text of at most `MAX` bytes, compared exactly. A JSON integer stands for its digits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Text<const MAX: usize>(String);

/// The name of a record within its space, such as `orders/42`.
pub type Resource = Text<{ limits::RESOURCE_BYTES }>;
pub type Name = Text<{ limits::NAME_BYTES }>;

impl<const MAX: usize> Text<MAX> {
    pub fn new(text: impl Into<String>) -> Result<Self, String> {
        let text = text.into();
        match text.len() {
            0 => Err("must not be empty".into()),
            length if length > MAX => Err(format!("is {length} bytes long; the limit is {MAX}")),
            _ => Ok(Self(text)),
        }
    }
}

impl<const MAX: usize> Deref for Text<MAX> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<const MAX: usize> fmt::Display for Text<MAX> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl<'de, const MAX: usize> Deserialize<'de> for Text<MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(deserializer.deserialize_any(TextOrInteger)?).map_err(de::Error::custom)
    }
}

struct TextOrInteger;

impl de::Visitor<'_> for TextOrInteger {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or an integer")
    }

    fn visit_str<E>(self, text: &str) -> Result<String, E> {
        Ok(text.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<String, E> {
        Ok(number.to_string())
    }

    fn visit_i64<E>(self, number: i64) -> Result<String, E> {
        Ok(number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<String, E> {
        Ok(whole(number, &self)?.to_string())
    }
}

/// A message or reason, written by a person.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Note(String);

impl TryFrom<String> for Note {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.chars().count() {
            length if length > limits::NOTE_CHARS => {
                Err(format!("is {length} characters long; the limit is {}", limits::NOTE_CHARS))
            }
            _ => Ok(Self(text)),
        }
    }
}

impl Note {
    /// The text, unless it is blank.
    pub fn text(&self) -> Option<String> {
        Some(self.0.trim()).filter(|text| !text.is_empty()).map(Into::into)
    }
}

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Within<const MIN: u64, const MAX: u64>(u64);

pub type Ttl = Within<{ limits::TTL_MIN_MS }, { limits::TTL_MAX_MS }>;
pub type HoldMs = Within<0, { limits::HOLD_MAX_MS }>;
pub type StepNumber = Within<1, { limits::STEP_ATTEMPTS as u64 }>;
pub type PageSize = Within<1, { limits::PAGE_ROWS_MAX as u64 }>;

impl<const MIN: u64, const MAX: u64> TryFrom<u64> for Within<MIN, MAX> {
    type Error = String;

    fn try_from(number: u64) -> Result<Self, String> {
        if (MIN..=MAX).contains(&number) {
            Ok(Self(number))
        } else {
            Err(format!("is {number}; it must be from {MIN} to {MAX}"))
        }
    }
}

impl<'de, const MIN: u64, const MAX: u64> Deserialize<'de> for Within<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let expected = &"a whole number, 0 or more";
        let number = whole(f64::deserialize(deserializer)?, expected)?;
        let negative = |_| de::Error::invalid_value(de::Unexpected::Signed(number), expected);
        Self::try_from(u64::try_from(number).map_err(negative)?).map_err(de::Error::custom)
    }
}

impl<const MIN: u64, const MAX: u64> Within<MIN, MAX> {
    pub fn get(self) -> u64 {
        self.0
    }
}

impl StepNumber {
    pub fn number(self) -> u32 {
        u32::try_from(self.0).unwrap_or(u32::MAX)
    }
}

/// The application's own JSON, logged with a step and sent back with its compensation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Data(Value);

impl TryFrom<Value> for Data {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let bytes = value.to_string().len();
        if bytes > limits::DATA_BYTES {
            Err(format!("is {bytes} bytes of JSON; the limit is {}", limits::DATA_BYTES))
        } else if depth(&value) > limits::DATA_DEPTH {
            Err(format!("is nested more than {} deep", limits::DATA_DEPTH))
        } else {
            Ok(Self(value))
        }
    }
}

impl Deref for Data {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// An instant, written in RFC 3339 and UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(pub Millis);

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = DateTime::from_timestamp_millis(self.0.cast_signed()).unwrap_or_default();
        f.write_str(&time.to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let time = DateTime::parse_from_rfc3339(&text).map_err(de::Error::custom)?;
        Ok(Self(time.timestamp_millis().try_into().unwrap_or(0)))
    }
}
