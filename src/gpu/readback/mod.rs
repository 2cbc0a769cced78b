//! Keeps account of the encodes in flight, and checks and decodes what each sends back. It knows no requests.

mod header;
mod in_flight;
mod records;

pub(crate) use header::{Results, RetryCause, initial_results};
pub(crate) use in_flight::{Encode, InFlight};
pub(crate) use records::{Readback, Reply};
