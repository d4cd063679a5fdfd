//! Decodes a frame with postcard, in a third of the code.
//!
//! Most of what serde derives is the clean-up after each field that might fail. Here no field can: the first
//! failure is only noted, zeros stand in for the rest, and the whole frame is thrown away at the end.

use alloc::string::String;
use core::fmt;

use lock_core::page::Frame;
use postcard::de_flavors::Slice;
use serde::{
    Deserialize,
    de::{self, DeserializeSeed, IntoDeserializer, Visitor},
    forward_to_deserialize_any,
};

#[cfg(target_arch = "wasm32")]
use crate::shell::dom::utf8;

/// In a browser this is the browser's decoder, which need not be downloaded.
#[cfg(not(target_arch = "wasm32"))]
fn utf8(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

/// The frame that `bytes` are, if they are exactly one.
pub fn frame(bytes: &[u8]) -> Option<Frame> {
    let mut reader = Reader { postcard: postcard::Deserializer::from_bytes(bytes), failed: false };
    let Ok(frame) = Frame::deserialize(&mut reader);
    // Text from a proxy can begin like a frame, but does not also end like one.
    (!reader.failed && reader.postcard.finalize().is_ok_and(<[u8]>::is_empty)).then_some(frame)
}

struct Reader<'de> {
    postcard: postcard::Deserializer<'de, Slice<'de>>,
    failed: bool,
}

impl<'de> Reader<'de> {
    fn read<T: Deserialize<'de> + Default>(&mut self) -> T {
        let value = T::deserialize(&mut self.postcard).ok();
        self.failed |= value.is_none();
        value.filter(|_| !self.failed).unwrap_or_default()
    }

    /// Postcard writes all of the frames' numbers, flags, lengths and variants as the same varint.
    #[inline(never)]
    fn number(&mut self, most: u64) -> u64 {
        let number: u64 = self.read();
        self.failed |= number > most;
        if self.failed { 0 } else { number }
    }

    #[inline(never)]
    fn small(&mut self, most: u32) -> u32 {
        self.number(most.into()).try_into().unwrap_or(0)
    }

    #[inline(never)]
    fn text(&mut self) -> String {
        utf8(self.read())
    }
}

#[derive(Debug)]
enum Never {}

impl fmt::Display for Never {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {}
    }
}

impl core::error::Error for Never {}

impl de::Error for Never {
    fn custom<T>(_: T) -> Self {
        unreachable!("the reader gives only values that the frames' types accept")
    }
}

type Read<T> = Result<T, Never>;

impl<'de> de::Deserializer<'de> for &mut Reader<'de> {
    type Error = Never;

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 f32 f64 char str bytes byte_buf unit unit_struct tuple tuple_struct map identifier ignored_any
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Read<V::Value> {
        unreachable!("no frame has such a field")
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_bool(self.small(1) == 1)
    }

    fn deserialize_u16<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_u32(self.small(u16::MAX.into()))
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_u32(self.small(u32::MAX))
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        // The greatest version, which no time or count comes near.
        visitor.visit_u64(self.number(1 << 63))
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_string(self.text())
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if self.small(1) == 1 { visitor.visit_some(self) } else { visitor.visit_none() }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Read<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_seq(Items { left: self.small(u32::MAX), reader: self })
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Read<V::Value> {
        visitor.visit_seq(Fields(self))
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, variants: &[&str], visitor: V) -> Read<V::Value> {
        let index = self.small(u32::try_from(variants.len() - 1).unwrap_or(0));
        visitor.visit_enum(Variant { index, reader: self })
    }
}

/// A struct's fields, of which there are always as many as it asks for.
struct Fields<'a, 'de>(&'a mut Reader<'de>);

#[expect(clippy::inline_always, reason = "only then does the code for a missing field go")]
impl<'de> de::SeqAccess<'de> for Fields<'_, 'de> {
    type Error = Never;

    #[inline(always)]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Read<Option<T::Value>> {
        seed.deserialize(&mut *self.0).map(Some)
    }

    #[inline(always)]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Read<Option<T>> {
        T::deserialize(&mut *self.0).map(Some)
    }
}

struct Items<'a, 'de> {
    reader: &'a mut Reader<'de>,
    left: u32,
}

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = Never;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Read<Option<T::Value>> {
        if self.left == 0 || self.reader.failed {
            return Ok(None);
        }
        self.left -= 1;
        seed.deserialize(&mut *self.reader).map(Some)
    }
}

struct Variant<'a, 'de> {
    reader: &'a mut Reader<'de>,
    index: u32,
}

impl<'de> de::EnumAccess<'de> for Variant<'_, 'de> {
    type Error = Never;
    type Variant = Self;

    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Read<(T::Value, Self)> {
        Ok((seed.deserialize(self.index.into_deserializer())?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, 'de> {
    type Error = Never;

    fn unit_variant(self) -> Read<()> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Read<T::Value> {
        seed.deserialize(self.reader)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Read<V::Value> {
        visitor.visit_seq(Fields(self.reader))
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &[&str], visitor: V) -> Read<V::Value> {
        visitor.visit_seq(Fields(self.reader))
    }
}
