//! The OpenAPI document, generated from the API's types and its table of calls.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, json_schema};
use serde_json::{Map, Value, json};

use crate::{
    Version,
    api::{self, Data, Event, Method, Name, Note, Problem, Route, Text, Timestamp, Within},
    limits,
};

pub struct Document {
    generator: SchemaGenerator,
    paths: Map<String, Value>,
}

fn content(kind: &str, schema: &Schema) -> Value {
    json!({ kind: { "schema": schema } })
}

impl Document {
    pub fn generate() -> Value {
        let settings =
            SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
        let mut document = Self { generator: settings.into_generator(), paths: Map::new() };
        api::describe(&mut document);
        let event = document.generator.subschema_for::<Event>();
        json!({
            "openapi": "3.1.0",
            "info": {
                "title": "editlock",
                "version": env!("CARGO_PKG_VERSION"),
                "description": "Single-editor access to records. Errors are RFC 9457 problem documents with a stable `code`.",
                "license": { "name": "MIT OR Apache-2.0", "identifier": "MIT OR Apache-2.0" },
            },
            "security": [{ "ticket": [] }],
            "paths": document.paths,
            "webhooks": { "event": { "post": {
                "summary": "An event or a compensation, signed as Standard Webhooks describes",
                "requestBody": { "content": content("application/json", &event) },
                "responses": { "2XX": { "description": "Taken. 408, 425, 429 and 5xx are retried." } },
            } } },
            "components": {
                "schemas": document.generator.take_definitions(true),
                "securitySchemes": { "ticket": { "type": "http", "scheme": "bearer", "bearerFormat": "JWT" } },
            },
        })
    }

    pub(crate) fn add<Request: JsonSchema, Answer: JsonSchema>(&mut self, route: Route) {
        let space = json!({ "type": "string", "minLength": 1, "maxLength": limits::NAME_BYTES });
        let mut parameters =
            vec![json!({ "name": "space", "in": "path", "required": true, "schema": space })];
        let problem = content("application/problem+json", &self.generator.subschema_for::<Problem>());
        let mut operation = json!({
            "operationId": route.path.replace(['/', '-'], "_"),
            "summary": route.summary,
            "description": format!("Needs the role {} or a higher one.", json!(route.role)),
            "responses": {
                "200": { "description": "Done", "content": content("application/json", &self.generator.subschema_for::<Answer>()) },
                "4XX": { "description": "Refused", "content": problem },
                "5XX": { "description": "Failed. Retry 502, 503 and 504 with the same key.", "content": problem },
            },
        });
        if route.method == Method::Get {
            let query = Request::json_schema(&mut self.generator).to_value();
            for (name, schema) in query["properties"].as_object().into_iter().flatten() {
                let required = query["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
                parameters
                    .push(json!({
                    "name": name, "in": "query", "required": required, "allowEmptyValue": !required, "schema": schema,
                }));
            }
        } else {
            let body = content("application/json", &self.generator.subschema_for::<Request>());
            operation["requestBody"] = json!({ "required": true, "content": body });
        }
        if route.method == Method::Keyed {
            let schema = Name::json_schema(&mut self.generator);
            parameters.push(
                json!({ "name": "Idempotency-Key", "in": "header", "required": true, "schema": schema }),
            );
            operation["responses"]["200"]["headers"] =
                json!({ "Idempotent-Replayed": { "schema": { "enum": ["true"] } } });
        }
        operation["parameters"] = parameters.into();
        let method = if route.method == Method::Get { "get" } else { "post" };
        self.paths.insert(format!("/v1/spaces/{{space}}/{}", route.path), json!({ method: operation }));
    }
}

/// A request has `resource` or `resources`, and `version` and `wait` go with the first.
pub(crate) fn one_or_many(schema: &mut Schema) {
    let absent = json!({ "type": "null" });
    let many = json!({ "type": "array", "minItems": 1, "maxItems": limits::RESOURCES_PER_CALL });
    let choices = json!([
        { "required": ["resource"], "properties": { "resource": { "type": ["string", "integer"] }, "resources": absent } },
        { "required": ["resources"], "properties": { "resources": many, "resource": absent, "version": absent, "wait": { "enum": [false, null] } } },
    ]);
    schema.insert("oneOf".into(), choices);
}

/// Describes a type that parses itself.
macro_rules! schema {
    ([$($generics:tt)*] $type:ty, $schema:tt) => {
        impl<$($generics)*> JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

schema!([const MAX: usize] Text<MAX>, {
    "type": ["string", "integer"],
    "minLength": 1,
    "maxLength": MAX,
    "minimum": i64::MIN,
    "maximum": u64::MAX,
    "description": format!("Up to {MAX} bytes of UTF-8, compared exactly. An integer stands for its digits."),
});
schema!([const MIN: u64, const MAX: u64] Within<MIN, MAX>, { "type": "integer", "minimum": MIN, "maximum": MAX });
schema!([] Note, { "type": "string", "maxLength": limits::NOTE_CHARS });
schema!([] Timestamp, { "type": "string", "format": "date-time" });
schema!([] Data, {
    "description": format!("Any JSON of up to {} bytes, nested up to {} deep.", limits::DATA_BYTES, limits::DATA_DEPTH),
});
schema!([] Version, {
    "type": ["string", "integer"],
    "pattern": "^[ \\t\\n\\f\\r]*\\+?[0-9]+[ \\t\\n\\f\\r]*$",
    "minimum": 0,
    "maximum": 1_u64 << 63,
    "description": "The row's version, from 0 to 2^63. Always a string in answers.",
});
