-- Each database has its own space, so a new one never meets the versions that an old one reported.
CREATE TABLE desk (space TEXT NOT NULL);
INSERT INTO desk VALUES ('demo-' || lower(hex(randomblob(3))));

CREATE TABLE logins (secret TEXT PRIMARY KEY, sid TEXT NOT NULL UNIQUE, user TEXT NOT NULL);

CREATE TABLE products (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    cents INTEGER NOT NULL,
    stock INTEGER NOT NULL CHECK (stock >= 0)
);

CREATE TABLE cards (id INTEGER PRIMARY KEY, name TEXT NOT NULL, cents INTEGER NOT NULL CHECK (cents >= 0));

CREATE TABLE orders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- The one column that editlock needs. Every writer raises it.
    version INTEGER NOT NULL DEFAULT 1,
    customer TEXT NOT NULL DEFAULT '',
    address TEXT NOT NULL DEFAULT '',
    notes TEXT NOT NULL DEFAULT '',
    product INTEGER NOT NULL REFERENCES products,
    quantity INTEGER NOT NULL DEFAULT 1
);

-- One row for each attempt at a step. The step and its compensation race to insert it.
CREATE TABLE markers (
    marker TEXT PRIMARY KEY,
    state TEXT NOT NULL CHECK (state IN ('done', 'void', 'undone')),
    order_id INTEGER,
    -- The version at which the step, or else its compensation, left the order.
    version INTEGER
);

-- What the three steps leave, each under the marker of the attempt that made it.
CREATE TABLE reservations (
    order_id INTEGER PRIMARY KEY REFERENCES orders,
    marker TEXT NOT NULL UNIQUE,
    user TEXT NOT NULL,
    product INTEGER NOT NULL REFERENCES products,
    quantity INTEGER NOT NULL
);
CREATE TABLE payments (
    order_id INTEGER PRIMARY KEY REFERENCES orders,
    marker TEXT NOT NULL UNIQUE,
    card INTEGER NOT NULL REFERENCES cards,
    cents INTEGER NOT NULL
);
CREATE TABLE confirmations (order_id INTEGER PRIMARY KEY REFERENCES orders, marker TEXT NOT NULL UNIQUE);

INSERT INTO products (name, cents, stock) VALUES
    ('Oak standing desk', 64000, 40),
    ('Task chair', 28500, 120),
    ('Brass desk lamp', 7900, 200);

INSERT INTO cards (name, cents) VALUES ('Visa •••• 4242', 25000000), ('Prepaid •••• 0002', 2000);

INSERT INTO orders (id, customer, address, product, quantity) VALUES
    (1042, 'Harbour Books', '12 Quay Street, Bristol', 1, 2),
    (1043, 'Fern & Flint Studio', '8 Mill Lane, Leeds', 2, 6),
    (1044, '青竹茶社', '杭州市西湖区龙井路 18 号', 3, 12),
    (1045, 'Northlight Clinic', '301 Cedar Avenue, Portland', 2, 4),
    (1046, 'Café Miradouro', 'Rua das Flores 27, Porto', 3, 8);

PRAGMA user_version = 1;
