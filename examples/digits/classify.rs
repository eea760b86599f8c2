//! Classifies the digits that `examples/mnist.py --export FOLDER` held out, with its model.
//!
//!     rustc --edition 2021 classify.rs -C link-args="$(headrace config --libs)"
//!     ./classify FOLDER

use std::ffi::{c_void, CStr, CString};
use std::os::raw::{c_char, c_int};
use std::ptr::{null, null_mut};
use std::{env, error::Error, fs, slice};

const PIXELS: usize = 28 * 28;
const TF_FLOAT: c_int = 1;

type Handle = *mut c_void;

#[repr(C)]
struct Output {
    operation: Handle,
    index: c_int,
}

#[rustfmt::skip]
extern "C" {
    fn TF_NewStatus() -> Handle;
    fn TF_GetCode(status: Handle) -> c_int;
    fn TF_Message(status: Handle) -> *const c_char;
    fn TF_NewGraph() -> Handle;
    fn TF_GraphOperationByName(graph: Handle, name: *const c_char) -> Handle;
    fn TF_NewSessionOptions() -> Handle;
    fn TF_LoadSessionFromSavedModel(
        options: Handle, run_options: Handle, directory: *const c_char, tags: *const *const c_char,
        num_tags: c_int, graph: Handle, meta_graph_def: Handle, status: Handle) -> Handle;
    fn TF_AllocateTensor(dtype: c_int, dims: *const i64, num_dims: c_int, length: usize) -> Handle;
    fn TF_TensorData(tensor: Handle) -> *mut c_void;
    fn TF_SessionRun(
        session: Handle, run_options: Handle, inputs: *const Output, input_values: *const Handle,
        num_inputs: c_int, outputs: *const Output, output_values: *mut Handle, num_outputs: c_int,
        targets: *const Handle, num_targets: c_int, run_metadata: Handle, status: Handle);
}

unsafe fn check(status: Handle) -> Result<(), String> {
    match TF_GetCode(status) {
        0 => Ok(()),
        _ => Err(CStr::from_ptr(TF_Message(status)).to_string_lossy().into()),
    }
}

/// It runs once, so it leaves its objects for the end of the process to free.
#[rustfmt::skip]
unsafe fn classify(folder: &CStr, pixels: &[f32]) -> Result<Vec<i64>, String> {
    let (status, graph) = (TF_NewStatus(), TF_NewGraph());
    let session = TF_LoadSessionFromSavedModel(
        TF_NewSessionOptions(), null_mut(), folder.as_ptr(), &b"serve\0".as_ptr().cast(), 1, graph,
        null_mut(), status);
    check(status)?;
    let [images, digits] = [b"images\0", b"digits\0"].map(|name| Output {
        operation: TF_GraphOperationByName(graph, name.as_ptr().cast()),
        index: 0,
    });

    let count = pixels.len() / PIXELS;
    let dims = [count as i64, PIXELS as i64];
    let batch = TF_AllocateTensor(TF_FLOAT, dims.as_ptr(), 2, 4 * pixels.len());
    slice::from_raw_parts_mut(TF_TensorData(batch).cast(), pixels.len()).copy_from_slice(pixels);
    let mut result = null_mut();
    TF_SessionRun(
        session, null_mut(), &images, &batch, 1, &digits, &mut result, 1, null(), 0, null_mut(),
        status);
    check(status)?;
    Ok(slice::from_raw_parts(TF_TensorData(result).cast(), count).to_vec())
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = env::args().nth(1).ok_or("usage: classify FOLDER")?;
    let file = fs::read(format!("{folder}/digits.bin"))?;
    let records = file.chunks_exact(1 + PIXELS); // a label, and then the pixels
    let bytes = records.clone().flat_map(|record| &record[1..]);
    let pixels: Vec<f32> = bytes.map(|&byte| f32::from(byte) / 255.0).collect();
    let digits = unsafe { classify(&CString::new(folder)?, &pixels)? };
    let right = records.zip(&digits).filter(|(record, &digit)| digit == record[0].into());
    println!("{} of {} digits are right", right.count(), digits.len());
    Ok(())
}
