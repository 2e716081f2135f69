// Package sqlstore is the SQL that the SQLite and PostgreSQL stores share: the schema with its migrations, a [Reader]
// and a [Tx]. Each store supplies its own locking and the calls to its driver.
package sqlstore
