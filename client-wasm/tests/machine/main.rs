//! The page's machines against a scripted service, in virtual time.

mod connection;
mod frames;
mod leases;
mod lists;
mod page;
mod saving;
mod sharing;
mod words;
