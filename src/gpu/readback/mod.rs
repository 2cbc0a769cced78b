//! Keeps account of the encodes in flight, and checks and decodes what each sends back. It knows no requests.

mod header;
mod in_flight;
mod records;
mod reply;

pub(crate) use header::{Results, RetryCause, initial_results};
pub(crate) use in_flight::{Encode, InFlight};
pub(crate) use records::Records;
pub(crate) use reply::{Candidates, Readback, RecordRun, Reply};
