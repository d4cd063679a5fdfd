//! The checkout's transactions and their compensations, by the marker recipe.

use editlock_client::{Attempt, Error, Version};
use rusqlite::{Connection, OptionalExtension, Result, Row};
use serde::Serialize;

use super::{Store, read_version, stored};
use crate::{fault::Fault, words};

/// What one step does. A step that is done again replaces what its last attempt left.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub enum Change {
    Reserve { quantity: u32, user: &'static str },
    Pay { card: u32 },
    Confirm {},
}

impl Store {
    /// Makes a step's change, unless the attempt has been given up or the order has moved on.
    pub fn apply(&self, marker: &str, id: u32, seen: Version, change: Change) -> Result<Version, Fault> {
        let mut db = self.db();
        let tx = db.transaction()?;
        let sql = "UPDATE orders SET version = version + 1 WHERE id = ? AND version = ? RETURNING version";
        let version =
            tx.query_one(sql, (id, stored(seen)), read_version).optional()?.ok_or(Error::Conflict)?;
        let sql = "INSERT INTO markers VALUES (?, 'done', ?, ?) ON CONFLICT DO NOTHING";
        if tx.execute(sql, (marker, id, stored(version)))? == 0 {
            return Err(Fault::Rejected(words::STEP_GIVEN_UP));
        }
        match change {
            Change::Reserve { quantity, user } => reserve(&tx, marker, id, quantity, user)?,
            Change::Pay { card } => pay(&tx, marker, id, card)?,
            Change::Confirm {} => drop(tx.execute("REPLACE INTO confirmations VALUES (?, ?)", (id, marker))?),
        }
        tx.commit()?;
        Ok(version)
    }

    /// Decides an attempt whose end is in doubt.
    pub fn settle(&self, marker: &str) -> Result<Attempt> {
        let db = self.db();
        void(&db, marker)?;
        Ok(version_in_state(&db, marker, "done")?.map_or(Attempt::Void, Attempt::Committed))
    }

    /// Undoes an attempt once, however often it is asked, and returns the version at which that left the order.
    pub fn undo(&self, marker: &str) -> Result<Option<Version>> {
        let mut db = self.db();
        let tx = db.transaction()?;
        void(&tx, marker)?;
        let sql = "UPDATE orders SET version = version + 1
            WHERE id = (SELECT order_id FROM markers WHERE marker = ? AND state = 'done') RETURNING version";
        if let Some(version) = tx.query_one(sql, [marker], read_version).optional()? {
            take_back(&tx, marker)?;
            let sql = "UPDATE markers SET state = 'undone', version = ? WHERE marker = ?";
            tx.execute(sql, (stored(version), marker))?;
        }
        let version = version_in_state(&tx, marker, "undone")?;
        tx.commit()?;
        Ok(version)
    }
}

/// After this, an attempt that has not committed never will.
fn void(db: &Connection, marker: &str) -> Result<()> {
    db.execute("INSERT INTO markers (marker, state) VALUES (?, 'void') ON CONFLICT DO NOTHING", [marker])
        .map(drop)
}

fn version_in_state(db: &Connection, marker: &str, state: &str) -> Result<Option<Version>> {
    db.query_one("SELECT version FROM markers WHERE marker = ? AND state = ?", (marker, state), read_version)
        .optional()
}

/// Removes what this attempt left, unless a later one has replaced it.
fn take_back(db: &Connection, marker: &str) -> Result<()> {
    [
        "UPDATE products SET stock = stock + r.quantity FROM reservations r WHERE r.marker = ? AND r.product = id",
        "DELETE FROM reservations WHERE marker = ?",
        "UPDATE cards SET cents = cards.cents + p.cents FROM payments p WHERE p.marker = ? AND p.card = id",
        "DELETE FROM payments WHERE marker = ?",
        "DELETE FROM confirmations WHERE marker = ?",
    ]
    .into_iter()
    .try_for_each(|sql| db.execute(sql, [marker]).map(drop))
}

fn take_back_earlier(db: &Connection, table: &str, id: u32) -> Result<()> {
    let sql = format!("SELECT marker FROM {table} WHERE order_id = ?");
    let earlier: Option<String> = db.query_one(&sql, [id], |row| row.get(0)).optional()?;
    earlier.map_or(Ok(()), |marker| take_back(db, &marker))
}

fn number(row: &Row) -> Result<i64> {
    row.get(0)
}

fn reserve(db: &Connection, marker: &str, id: u32, quantity: u32, user: &str) -> Result<(), Fault> {
    take_back_earlier(db, "reservations", id)?;
    let product = db.query_one("SELECT product FROM orders WHERE id = ?", [id], number)?;
    if db.execute(
        "UPDATE products SET stock = stock - ?1 WHERE id = ?2 AND stock >= ?1",
        (quantity, product),
    )? == 0
    {
        return Err(Fault::Rejected(words::OUT_OF_STOCK));
    }
    db.execute("INSERT INTO reservations VALUES (?, ?, ?, ?, ?)", (id, marker, user, product, quantity))?;
    Ok(())
}

fn pay(db: &Connection, marker: &str, id: u32, card: u32) -> Result<(), Fault> {
    take_back_earlier(db, "payments", id)?;
    let sql = "SELECT quantity * cents FROM reservations JOIN products ON id = product WHERE order_id = ?";
    let cents = db.query_one(sql, [id], number)?;
    if db.execute("UPDATE cards SET cents = cents - ?1 WHERE id = ?2 AND cents >= ?1", (cents, card))? == 0 {
        return Err(Fault::Rejected(words::DECLINED));
    }
    db.execute("INSERT INTO payments VALUES (?, ?, ?, ?)", (id, marker, card, cents))?;
    Ok(())
}
