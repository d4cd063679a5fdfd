//! Reading and editing orders. Each write names the version that its form was made from.

use editlock_client::Version;
use rusqlite::{OptionalExtension, Result, Row};

use super::{Store, read_version, stored};

pub struct Order {
    pub id: u32,
    pub version: Version,
    pub customer: String,
    pub address: String,
    pub notes: String,
    pub product: String,
    pub unit_cents: i64,
    pub stock: i64,
    pub quantity: u32,
    pub reserved_by: Option<String>,
    pub card: Option<u32>,
    pub confirmed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Draft,
    Reserved,
    Paid,
    Confirmed,
}

pub struct Card {
    pub id: u32,
    pub name: String,
    pub cents: i64,
}

const ORDERS: &str = "
    SELECT o.id, o.version, o.customer, o.address, o.notes, p.name, p.cents, p.stock, r.user, m.card,
        coalesce(r.quantity, o.quantity) AS quantity, c.marker IS NOT NULL AS confirmed
    FROM orders o JOIN products p ON p.id = o.product
    LEFT JOIN reservations r ON r.order_id = o.id
    LEFT JOIN payments m ON m.order_id = o.id
    LEFT JOIN confirmations c ON c.order_id = o.id";

impl Order {
    fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            version: read_version(row)?,
            customer: row.get("customer")?,
            address: row.get("address")?,
            notes: row.get("notes")?,
            product: row.get("name")?,
            unit_cents: row.get("cents")?,
            stock: row.get("stock")?,
            quantity: row.get("quantity")?,
            reserved_by: row.get("user")?,
            card: row.get("card")?,
            confirmed: row.get("confirmed")?,
        })
    }

    /// The order's name in editlock.
    pub fn resource(&self) -> String {
        format!("orders/{}", self.id)
    }

    pub fn total_cents(&self) -> i64 {
        self.unit_cents * i64::from(self.quantity)
    }

    pub fn stage(&self) -> Stage {
        match self {
            Self { confirmed: true, .. } => Stage::Confirmed,
            Self { card: Some(_), .. } => Stage::Paid,
            Self { reserved_by: Some(_), .. } => Stage::Reserved,
            _ => Stage::Draft,
        }
    }
}

impl Store {
    pub fn orders(&self) -> Result<Vec<Order>> {
        self.db().prepare(&format!("{ORDERS} ORDER BY o.id"))?.query_map([], Order::read)?.collect()
    }

    pub fn order(&self, id: u32) -> Result<Option<Order>> {
        self.db().query_one(&format!("{ORDERS} WHERE o.id = ?"), [id], Order::read).optional()
    }

    pub fn cards(&self) -> Result<Vec<Card>> {
        let read = |row: &Row| Ok(Card { id: row.get(0)?, name: row.get(1)?, cents: row.get(2)? });
        self.db().prepare("SELECT id, name, cents FROM cards ORDER BY id")?.query_map([], read)?.collect()
    }

    pub fn add_order(&self) -> Result<u32> {
        let sql =
            "INSERT INTO orders (product) SELECT id FROM products ORDER BY stock DESC LIMIT 1 RETURNING id";
        self.db().query_one(sql, [], |row| row.get(0))
    }

    pub fn save_details(
        &self,
        id: u32,
        seen: Version,
        customer: &str,
        address: &str,
    ) -> Result<Option<Version>> {
        let sql = "UPDATE orders SET customer = ?, address = ?, version = version + 1
            WHERE id = ? AND version = ? RETURNING version";
        self.db().query_one(sql, (customer, address, id, stored(seen)), read_version).optional()
    }

    pub fn save_notes(&self, id: u32, seen: Version, notes: &str) -> Result<Option<Version>> {
        let sql = "UPDATE orders SET notes = ?, version = version + 1 WHERE id = ? AND version = ? RETURNING version";
        self.db().query_one(sql, (notes, id, stored(seen)), read_version).optional()
    }

    pub fn delete_order(&self, id: u32, seen: Version) -> Result<bool> {
        Ok(self.db().execute("DELETE FROM orders WHERE id = ? AND version = ?", (id, stored(seen)))? == 1)
    }
}
