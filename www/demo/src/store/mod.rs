//! The desk's database.

mod checkout;
mod orders;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use checkout::Change;
use editlock_client::Version;
pub use orders::{Card, Order, Stage};
use rusqlite::{Connection, OptionalExtension, Result, Row, TransactionBehavior};
use uuid::Uuid;

pub struct Store {
    connection: Mutex<Connection>,
    /// The editlock space of this database's records.
    pub space: String,
}

impl Store {
    pub fn open(path: &str) -> Result<Self> {
        let mut connection = Connection::open(path)?;
        connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")?;
        connection.set_transaction_behavior(TransactionBehavior::Immediate);
        let setup = connection.transaction()?;
        if setup.query_one("PRAGMA user_version", [], |row| row.get::<_, u32>(0))? == 0 {
            setup.execute_batch(include_str!("schema.sql"))?;
        }
        let space = setup.query_one("SELECT space FROM desk", [], |row| row.get(0))?;
        setup.commit()?;
        Ok(Self { connection: Mutex::new(connection), space })
    }

    fn db(&self) -> MutexGuard<'_, Connection> {
        // A panic rolls its transaction back, so the connection is still sound.
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the cookie's secret. The `sid` is another value, because pages can read it in their tickets.
    pub fn add_login(&self, user: &str) -> Result<String> {
        let (secret, sid) = (Uuid::new_v4().to_string(), Uuid::new_v4().to_string());
        self.db().execute("INSERT INTO logins VALUES (?, ?, ?)", (&secret, sid, user))?;
        Ok(secret)
    }

    pub fn find_login(&self, user: &str, secret: &str) -> Result<Option<String>> {
        let sql = "SELECT sid FROM logins WHERE secret = ? AND user = ?";
        self.db().query_one(sql, (secret, user), |row| row.get(0)).optional()
    }

    pub fn remove_login(&self, sid: Option<&str>) -> Result<()> {
        self.db().execute("DELETE FROM logins WHERE sid = ?", [sid]).map(drop)
    }
}

fn read_version(row: &Row) -> Result<Version> {
    let number: i64 = row.get("version")?;
    Version::new(number.cast_unsigned()).ok_or(rusqlite::Error::IntegralValueOutOfRange(0, number))
}

fn stored(version: Version) -> i64 {
    version.get().cast_signed()
}
