//! reblas.h from Rust, with no shim: rustc dot.rs -L PREFIX/lib
use std::ffi::CStr;
use std::os::raw::{c_char, c_int, c_void};

const REBLAS_R_64F: c_int = 1;

#[link(name = "reblas")]
extern "C" {
    fn reblas_message() -> *const c_char;
    fn reblas_dot(
        context: *mut c_void,
        element: c_int,
        n: i64,
        x: *const c_void,
        incx: i64,
        y: *const c_void,
        incy: i64,
        result: *mut c_void,
    ) -> c_int;
}

fn main() -> Result<(), String> {
    let (x, y, mut result) = ([1.0f64, 2.0, 3.0], [4.0f64, 5.0, 6.0], [0.0f64]);
    let (x_ptr, y_ptr) = (x.as_ptr().cast(), y.as_ptr().cast());
    let result_ptr = result.as_mut_ptr().cast();
    unsafe {
        if reblas_dot(std::ptr::null_mut(), REBLAS_R_64F, 3, x_ptr, 1, y_ptr, 1, result_ptr) != 0 {
            return Err(CStr::from_ptr(reblas_message()).to_string_lossy().into());
        }
    }
    println!("{}", result[0]);
    Ok(())
}
