//! A space's SQLite database: one ordered table, whose keys `lock-core` lays out.

use std::{cell::RefCell, collections::BTreeMap};

use js_sys::JsString;
use lock_core::space::Range;
use wasm_bindgen::JsValue;

use crate::js::{self, Fallible, Row, Sql, Storage};

/// Step n takes a database from version n to n + 1. Add steps; never change one that was released.
const MIGRATIONS: &[&str] = &["CREATE TABLE rows (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID"];

/// The runtime's limit per statement.
const PARAMETERS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Statement {
    Get(usize),
    Put(usize),
    Delete(usize),
    Forwards,
    Backwards,
    Count,
}

thread_local! {
    /// The runtime keeps a prepared statement per text; this saves making the text each time.
    static TEXTS: RefCell<BTreeMap<Statement, JsString>> = const { RefCell::new(BTreeMap::new()) };
}

impl Statement {
    fn text(self) -> String {
        let list = |item, count| vec![item; count].join(", ");
        let range = "FROM rows WHERE key >= ? AND key < ?";
        match self {
            // `IN` would build a temporary table each time.
            Self::Get(keys) => format!(
                "SELECT key, value FROM (VALUES {}) CROSS JOIN rows ON key = column1",
                list("(?)", keys)
            ),
            Self::Put(rows) => {
                format!(
                    "INSERT INTO rows VALUES {} ON CONFLICT DO UPDATE SET value = excluded.value",
                    list("(?, ?)", rows)
                )
            }
            Self::Delete(keys) => format!("DELETE FROM rows WHERE key IN ({})", list("?", keys)),
            Self::Forwards => format!("SELECT key, value {range} ORDER BY key LIMIT ?"),
            Self::Backwards => format!("SELECT key, value {range} ORDER BY key DESC LIMIT ?"),
            Self::Count => format!("SELECT count(*) AS number {range}"),
        }
    }
}

pub struct Database {
    storage: Storage,
    sql: Sql,
}

fn pairs(rows: &[Row]) -> impl Iterator<Item = (String, String)> {
    rows.iter().map(|row| (row.key(), row.value()))
}

fn first_number(rows: &[Row]) -> u64 {
    rows.first().and_then(Row::number).map_or(0, js::whole)
}

impl Database {
    pub fn new(storage: Storage) -> Self {
        Self { sql: storage.sql(), storage }
    }

    /// Brings the schema up to date, in one transaction.
    pub fn migrate(&self) -> Fallible<()> {
        let run = |text: &str| self.sql.exec(&text.into(), &[])?.to_array();
        self.storage.transaction_sync(&mut || {
            run("CREATE TABLE IF NOT EXISTS schema (version INTEGER PRIMARY KEY)")?;
            let stored = first_number(&run("SELECT max(version) AS number FROM schema")?);
            if stored > MIGRATIONS.len() as u64 {
                return Err(format!("the space has stored format {stored}, from a newer editlock").into());
            }
            for (version, step) in (1..).zip(MIGRATIONS).filter(|(version, _)| *version > stored) {
                run(step)?;
                run(&format!("INSERT INTO schema VALUES ({version})"))?;
            }
            Ok(())
        })
    }

    fn exec(&self, statement: Statement, bindings: &[JsValue]) -> Fallible<js::Cursor> {
        TEXTS.with_borrow_mut(|texts| {
            self.sql.exec(texts.entry(statement).or_insert_with(|| statement.text().into()), bindings)
        })
    }

    pub fn get(&self, keys: &[&str]) -> Fallible<Vec<(String, String)>> {
        let mut found = Vec::new();
        for keys in keys.chunks(PARAMETERS) {
            let bindings: Vec<JsValue> = keys.iter().map(|key| JsValue::from_str(key)).collect();
            found.extend(pairs(&self.exec(Statement::Get(keys.len()), &bindings)?.to_array()?));
        }
        Ok(found)
    }

    pub fn scan(&self, range: &Range, backwards: bool, limit: usize) -> Fallible<Vec<(String, String)>> {
        let statement = if backwards { Statement::Backwards } else { Statement::Forwards };
        let bindings =
            [range.from.as_str().into(), range.to.as_str().into(), js::number(limit as u64).into()];
        Ok(pairs(&self.exec(statement, &bindings)?.to_array()?).collect())
    }

    pub fn count(&self, range: &Range) -> Fallible<u64> {
        let bindings = [range.from.as_str().into(), range.to.as_str().into()];
        Ok(first_number(&self.exec(Statement::Count, &bindings)?.to_array()?))
    }

    /// Stores all of the writes, or none.
    pub fn write(&self, writes: &[(String, Option<String>)]) -> Fallible<()> {
        let (mut puts, mut deletes) = (Vec::new(), Vec::new());
        for (key, value) in writes {
            match value {
                Some(value) => puts.extend([JsValue::from_str(key), JsValue::from_str(value)]),
                None => deletes.push(JsValue::from_str(key)),
            }
        }
        let puts = puts.chunks(PARAMETERS).map(|chunk| (Statement::Put(chunk.len() / 2), chunk));
        let deletes = deletes.chunks(PARAMETERS).map(|chunk| (Statement::Delete(chunk.len()), chunk));
        let statements: Vec<_> = puts.chain(deletes).collect();
        let mut run = || {
            statements.iter().try_for_each(|(statement, bindings)| self.exec(*statement, bindings).map(drop))
        };
        // One statement is atomic by itself.
        if statements.len() > 1 { self.storage.transaction_sync(&mut run) } else { run() }
    }

    pub fn bytes(&self) -> u64 {
        js::whole(self.sql.database_size())
    }
}
