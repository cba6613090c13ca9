-- A made-up shop with the usual traps: cents, cancelled orders, a join that repeats rows, and a long table.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, country TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER REFERENCES customers, total_cents INTEGER, status TEXT);
CREATE TABLE parcels (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders, carrier TEXT);
CREATE TABLE visits (id INTEGER PRIMARY KEY, seconds INTEGER);

INSERT INTO customers VALUES (1, 'Alder Ltd', 'GB'), (2, 'Birke GmbH', 'DE'), (3, 'Cedar Inc', 'US'), (4, 'Eiche AG', 'DE');
INSERT INTO orders VALUES
  (1, 1, 12050, 'paid'), (2, 2, 8000, 'paid'), (3, 2, 99000, 'cancelled'), (4, 3, 4525, 'paid'), (5, 4, 3100, 'paid');
INSERT INTO parcels VALUES (1, 1, 'road'), (2, 1, 'road'), (3, 1, 'road'), (4, 2, 'road'), (5, 4, 'air');
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2400)
INSERT INTO visits SELECT i, i % 60 FROM n;
