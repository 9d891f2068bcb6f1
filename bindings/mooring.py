# Generated from src/ffi by `cargo xtask generate`. Do not edit.
from __future__ import annotations
import ctypes
import typing

T = typing.TypeVar("T")
c_lib = None

def init_lib(path):
    """Initializes the native library. Must be called at least once before anything else."""
    global c_lib
    c_lib = ctypes.cdll.LoadLibrary(path)

    c_lib.mooring_abi_version.argtypes = []
    c_lib.mooring_version.argtypes = [ctypes.POINTER(ctypes.POINTER(ctypes.c_char))]
    c_lib.mooring_release.argtypes = [ctypes.c_uint64]
    c_lib.mooring_abandon.argtypes = [ctypes.c_uint64]
    c_lib.mooring_loss_counter.argtypes = [ctypes.POINTER(ctypes.POINTER(ctypes.c_uint32))]
    c_lib.mooring_incident_counter.argtypes = [ctypes.POINTER(ctypes.POINTER(ctypes.c_uint32))]
    c_lib.mooring_exit_notice.argtypes = []
    c_lib.mooring_snapshot.argtypes = [ctypes.POINTER(MooringSnapshot)]
    c_lib.mooring_memory_counter.argtypes = [ctypes.POINTER(ctypes.POINTER(ctypes.c_uint64))]
    c_lib.mooring_describe.argtypes = [ctypes.POINTER(ctypes.POINTER(ctypes.c_char))]
    c_lib.mooring_last_error.argtypes = [ctypes.POINTER(ctypes.POINTER(ctypes.c_char))]
    c_lib.mooring_last_driver_code.argtypes = [ctypes.POINTER(ctypes.c_uint32)]
    c_lib.mooring_last_fault.argtypes = [ctypes.POINTER(MooringFault)]
    c_lib.mooring_last_diagnostic_count.argtypes = [ctypes.POINTER(ctypes.c_uint32)]
    c_lib.mooring_last_diagnostic.argtypes = [ctypes.c_uint32, ctypes.POINTER(MooringDiagnostic)]
    c_lib.mooring_element_describe.argtypes = [ctypes.POINTER(ctypes.c_char), ctypes.c_uint32, ctypes.POINTER(MooringField), ctypes.c_uint32, ctypes.c_uint32, ctypes.POINTER(MooringElement)]
    c_lib.mooring_element_parse.argtypes = [ctypes.POINTER(ctypes.c_char), ctypes.POINTER(MooringElement)]
    c_lib.mooring_operation_finish.argtypes = [ctypes.c_void_p, ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_operations_wait.argtypes = [ctypes.POINTER(ctypes.c_uint64), ctypes.POINTER(ctypes.c_uint8), ctypes.c_uint32, ctypes.c_uint32, ctypes.POINTER(ctypes.c_uint32)]
    c_lib.mooring_device_count.argtypes = [ctypes.POINTER(ctypes.c_uint32)]
    c_lib.mooring_device_info.argtypes = [ctypes.c_uint32, ctypes.POINTER(MooringDeviceInfo)]
    c_lib.mooring_device_free_bytes.argtypes = [ctypes.c_uint32, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_device_trim.argtypes = [ctypes.c_uint32, ctypes.POINTER(MooringWait)]
    c_lib.mooring_instance_open.argtypes = [ctypes.c_uint32, ctypes.POINTER(MooringInstanceOptions), ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_instance_info.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringInstanceInfo)]
    c_lib.mooring_instance_check.argtypes = [ctypes.c_uint64]
    c_lib.mooring_instance_last_fault.argtypes = [ctypes.c_uint64]
    c_lib.mooring_instance_synchronize.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_stream_create.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_stream_synchronize.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_stream_wait_event.argtypes = [ctypes.c_uint64, ctypes.c_uint64]
    c_lib.mooring_event_record.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_event_synchronize.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_event_elapsed.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.POINTER(ctypes.c_float), ctypes.POINTER(MooringWait)]
    c_lib.mooring_buffer_cast.argtypes = [ctypes.c_uint64, MooringElement, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_buffer_allocate.argtypes = [ctypes.c_uint64, MooringElement, ctypes.c_uint64, ctypes.c_uint32, ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64), ctypes.POINTER(MooringWait)]
    c_lib.mooring_buffer_info.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringBufferInfo)]
    c_lib.mooring_buffer_write.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_buffer_read.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_buffer_copy.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64]
    c_lib.mooring_buffer_clear.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64]
    c_lib.mooring_buffer_fill.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint64]
    c_lib.mooring_buffer_to_read_only.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64), ctypes.POINTER(MooringWait)]
    c_lib.mooring_pinned_allocate.argtypes = [ctypes.c_uint64, MooringElement, ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64), ctypes.POINTER(MooringWait)]
    c_lib.mooring_pinned_open.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_void_p), ctypes.POINTER(ctypes.c_uint64), ctypes.POINTER(MooringWait)]
    c_lib.mooring_pinned_transfer.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint32, ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_texture_create.argtypes = [ctypes.c_uint64, MooringElement, ctypes.POINTER(MooringTextureShape), ctypes.POINTER(MooringTextureOptions), ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64), ctypes.POINTER(MooringWait)]
    c_lib.mooring_texture_over_buffer.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64, MooringElement, ctypes.POINTER(MooringTextureShape), ctypes.c_uint64, ctypes.POINTER(MooringTextureOptions), ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_texture_info.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringTextureInfo)]
    c_lib.mooring_texture_object.argtypes = [ctypes.c_uint64, ctypes.c_uint32, ctypes.c_uint32, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_texture_write.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringTextureRegion), ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_texture_read.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringTextureRegion), ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_texture_copy.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringTextureRegion), ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint32, ctypes.c_uint64]
    c_lib.mooring_texture_transfer.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringTextureRegion), ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint32, ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_texture_generate_mipmaps.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_strided_copy.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringStridedView), ctypes.POINTER(MooringStridedView), ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_buffer_allocate_pitched.argtypes = [ctypes.c_uint64, MooringElement, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint32, ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64), ctypes.POINTER(ctypes.c_uint64), ctypes.POINTER(MooringWait)]
    c_lib.mooring_module_compile.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_char), ctypes.c_void_p, ctypes.c_uint64, ctypes.POINTER(MooringCompileOptions), ctypes.POINTER(ctypes.c_uint64), ctypes.POINTER(MooringWait)]
    c_lib.mooring_module_compile_file.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_char), ctypes.POINTER(MooringCompileOptions), ctypes.POINTER(ctypes.c_uint64), ctypes.POINTER(MooringWait)]
    c_lib.mooring_module_load.argtypes = [ctypes.c_uint64, ctypes.c_void_p, ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64), ctypes.POINTER(MooringWait)]
    c_lib.mooring_module_clone.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64), ctypes.POINTER(MooringWait)]
    c_lib.mooring_module_info.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringModuleInfo)]
    c_lib.mooring_module_kernel_symbol.argtypes = [ctypes.c_uint64, ctypes.c_uint32, ctypes.POINTER(ctypes.POINTER(ctypes.c_char))]
    c_lib.mooring_module_diagnostic.argtypes = [ctypes.c_uint64, ctypes.c_uint32, ctypes.POINTER(MooringDiagnostic)]
    c_lib.mooring_module_source_file.argtypes = [ctypes.c_uint64, ctypes.c_uint32, ctypes.POINTER(ctypes.POINTER(ctypes.c_char))]
    c_lib.mooring_last_source_file.argtypes = [ctypes.c_uint32, ctypes.POINTER(ctypes.POINTER(ctypes.c_char))]
    c_lib.mooring_module_save.argtypes = [ctypes.c_uint64, ctypes.c_void_p, ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_module_check_signatures.argtypes = [ctypes.c_uint64, ctypes.c_void_p, ctypes.c_uint64]
    c_lib.mooring_variable_write.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_char), MooringElement, ctypes.c_uint64, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_variable_read.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_char), MooringElement, ctypes.c_uint64, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_variable_bytes.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_char), ctypes.POINTER(ctypes.c_uint64), ctypes.POINTER(MooringWait)]
    c_lib.mooring_variable_bind.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_char), ctypes.c_uint64, ctypes.c_uint32, ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_kernel_get.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_char), ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_kernel_info.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringKernelInfo), ctypes.POINTER(MooringWait)]
    c_lib.mooring_kernel_parameter.argtypes = [ctypes.c_uint64, ctypes.c_uint32, ctypes.POINTER(ctypes.c_uint32), ctypes.POINTER(ctypes.POINTER(ctypes.c_char))]
    c_lib.mooring_kernel_parameter_name.argtypes = [ctypes.c_uint64, ctypes.c_uint32, ctypes.POINTER(ctypes.POINTER(ctypes.c_char))]
    c_lib.mooring_kernel_occupancy.argtypes = [ctypes.c_uint64, ctypes.c_uint32, ctypes.c_uint32, ctypes.POINTER(ctypes.c_uint32), ctypes.POINTER(MooringWait)]
    c_lib.mooring_kernel_cooperative_blocks.argtypes = [ctypes.c_uint64, ctypes.c_uint32, ctypes.c_uint32, ctypes.POINTER(ctypes.c_uint32), ctypes.POINTER(MooringWait)]
    c_lib.mooring_kernel_launch.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringLaunchShape), ctypes.POINTER(MooringArgument), ctypes.c_uint32, ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_kernel_launch_cooperative.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringLaunchShape), ctypes.POINTER(MooringArgument), ctypes.c_uint32, ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_blas.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringBlasCall), ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_fft.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringFftCall), ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_solver.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringSolverCall), ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint32), ctypes.POINTER(MooringWait)]
    c_lib.mooring_graph_begin.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_graph_end.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64), ctypes.POINTER(MooringWait)]
    c_lib.mooring_graph_launch.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_timer_start.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_timer_synchronize.argtypes = [ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_timer_row_count.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint32)]
    c_lib.mooring_timer_row.argtypes = [ctypes.c_uint64, ctypes.c_uint32, ctypes.POINTER(MooringTimerRow)]
    c_lib.mooring_kept_find.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_char), ctypes.POINTER(ctypes.c_char), ctypes.c_uint32, MooringElement, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_kept_store.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_char), ctypes.POINTER(ctypes.c_char), ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_kept_forget.argtypes = [ctypes.c_uint32, ctypes.POINTER(ctypes.c_char), ctypes.POINTER(ctypes.c_uint32)]
    c_lib.mooring_kept_info.argtypes = [ctypes.c_uint32, ctypes.c_uint32, ctypes.POINTER(MooringKeptInfo)]
    c_lib.mooring_buffer_lend.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_stream_lend.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_lease_value.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_buffer_borrow.argtypes = [ctypes.c_uint64, ctypes.c_uint64, MooringElement, ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_stream_borrow.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_context_push.argtypes = [ctypes.c_uint64]
    c_lib.mooring_context_pop.argtypes = []
    c_lib.mooring_dlpack_export.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_int64), ctypes.c_uint32, ctypes.c_uint64, ctypes.c_uint32, ctypes.POINTER(ctypes.c_void_p)]
    c_lib.mooring_dlpack_import.argtypes = [ctypes.c_uint64, ctypes.c_void_p, ctypes.c_uint32, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_dlpack_collect.argtypes = [ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_graphics_register.argtypes = [ctypes.c_uint64, ctypes.c_uint32, ctypes.c_uint64, ctypes.c_uint32, MooringElement, ctypes.POINTER(MooringTextureOptions), ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_graphics_map.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_device_identity.argtypes = [ctypes.c_uint32, ctypes.POINTER(MooringDeviceIdentity)]
    c_lib.mooring_external_import.argtypes = [ctypes.c_uint64, ctypes.c_uint32, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint32, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_external_buffer.argtypes = [ctypes.c_uint64, ctypes.c_uint64, MooringElement, ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_external_texture.argtypes = [ctypes.c_uint64, ctypes.c_uint64, MooringElement, ctypes.POINTER(MooringTextureShape), ctypes.POINTER(MooringTextureOptions), ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_semaphore_import.argtypes = [ctypes.c_uint64, ctypes.c_uint32, ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64), ctypes.POINTER(MooringWait)]
    c_lib.mooring_semaphore_signal.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64]
    c_lib.mooring_semaphore_wait.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.POINTER(MooringWait)]
    c_lib.mooring_semaphore_value.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_memory_is_damaged.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint32)]
    c_lib.mooring_memory_accept_contents.argtypes = [ctypes.c_uint64]
    c_lib.mooring_emulator_create.argtypes = [ctypes.POINTER(MooringEmulatorOptions), ctypes.POINTER(ctypes.c_uint32), ctypes.POINTER(ctypes.c_uint64)]
    c_lib.mooring_emulator_take_output.argtypes = [ctypes.c_uint64, ctypes.POINTER(ctypes.POINTER(ctypes.c_char))]
    c_lib.mooring_last_finding.argtypes = [ctypes.POINTER(MooringFinding)]
    c_lib.mooring_last_finding_site.argtypes = [ctypes.c_uint32, ctypes.POINTER(MooringFaultSite)]

    c_lib.mooring_abi_version.restype = ctypes.c_uint32
    c_lib.mooring_version.restype = ctypes.c_int
    c_lib.mooring_release.restype = ctypes.c_int
    c_lib.mooring_abandon.restype = ctypes.c_int
    c_lib.mooring_loss_counter.restype = ctypes.c_int
    c_lib.mooring_incident_counter.restype = ctypes.c_int
    c_lib.mooring_exit_notice.restype = ctypes.c_int
    c_lib.mooring_snapshot.restype = ctypes.c_int
    c_lib.mooring_memory_counter.restype = ctypes.c_int
    c_lib.mooring_describe.restype = ctypes.c_int
    c_lib.mooring_last_error.restype = ctypes.c_int
    c_lib.mooring_last_driver_code.restype = ctypes.c_int
    c_lib.mooring_last_fault.restype = ctypes.c_int
    c_lib.mooring_last_diagnostic_count.restype = ctypes.c_int
    c_lib.mooring_last_diagnostic.restype = ctypes.c_int
    c_lib.mooring_element_describe.restype = ctypes.c_int
    c_lib.mooring_element_parse.restype = ctypes.c_int
    c_lib.mooring_operation_finish.restype = ctypes.c_int
    c_lib.mooring_operations_wait.restype = ctypes.c_int
    c_lib.mooring_device_count.restype = ctypes.c_int
    c_lib.mooring_device_info.restype = ctypes.c_int
    c_lib.mooring_device_free_bytes.restype = ctypes.c_int
    c_lib.mooring_device_trim.restype = ctypes.c_int
    c_lib.mooring_instance_open.restype = ctypes.c_int
    c_lib.mooring_instance_info.restype = ctypes.c_int
    c_lib.mooring_instance_check.restype = ctypes.c_int
    c_lib.mooring_instance_last_fault.restype = ctypes.c_int
    c_lib.mooring_instance_synchronize.restype = ctypes.c_int
    c_lib.mooring_stream_create.restype = ctypes.c_int
    c_lib.mooring_stream_synchronize.restype = ctypes.c_int
    c_lib.mooring_stream_wait_event.restype = ctypes.c_int
    c_lib.mooring_event_record.restype = ctypes.c_int
    c_lib.mooring_event_synchronize.restype = ctypes.c_int
    c_lib.mooring_event_elapsed.restype = ctypes.c_int
    c_lib.mooring_buffer_cast.restype = ctypes.c_int
    c_lib.mooring_buffer_allocate.restype = ctypes.c_int
    c_lib.mooring_buffer_info.restype = ctypes.c_int
    c_lib.mooring_buffer_write.restype = ctypes.c_int
    c_lib.mooring_buffer_read.restype = ctypes.c_int
    c_lib.mooring_buffer_copy.restype = ctypes.c_int
    c_lib.mooring_buffer_clear.restype = ctypes.c_int
    c_lib.mooring_buffer_fill.restype = ctypes.c_int
    c_lib.mooring_buffer_to_read_only.restype = ctypes.c_int
    c_lib.mooring_pinned_allocate.restype = ctypes.c_int
    c_lib.mooring_pinned_open.restype = ctypes.c_int
    c_lib.mooring_pinned_transfer.restype = ctypes.c_int
    c_lib.mooring_texture_create.restype = ctypes.c_int
    c_lib.mooring_texture_over_buffer.restype = ctypes.c_int
    c_lib.mooring_texture_info.restype = ctypes.c_int
    c_lib.mooring_texture_object.restype = ctypes.c_int
    c_lib.mooring_texture_write.restype = ctypes.c_int
    c_lib.mooring_texture_read.restype = ctypes.c_int
    c_lib.mooring_texture_copy.restype = ctypes.c_int
    c_lib.mooring_texture_transfer.restype = ctypes.c_int
    c_lib.mooring_texture_generate_mipmaps.restype = ctypes.c_int
    c_lib.mooring_strided_copy.restype = ctypes.c_int
    c_lib.mooring_buffer_allocate_pitched.restype = ctypes.c_int
    c_lib.mooring_module_compile.restype = ctypes.c_int
    c_lib.mooring_module_compile_file.restype = ctypes.c_int
    c_lib.mooring_module_load.restype = ctypes.c_int
    c_lib.mooring_module_clone.restype = ctypes.c_int
    c_lib.mooring_module_info.restype = ctypes.c_int
    c_lib.mooring_module_kernel_symbol.restype = ctypes.c_int
    c_lib.mooring_module_diagnostic.restype = ctypes.c_int
    c_lib.mooring_module_source_file.restype = ctypes.c_int
    c_lib.mooring_last_source_file.restype = ctypes.c_int
    c_lib.mooring_module_save.restype = ctypes.c_int
    c_lib.mooring_module_check_signatures.restype = ctypes.c_int
    c_lib.mooring_variable_write.restype = ctypes.c_int
    c_lib.mooring_variable_read.restype = ctypes.c_int
    c_lib.mooring_variable_bytes.restype = ctypes.c_int
    c_lib.mooring_variable_bind.restype = ctypes.c_int
    c_lib.mooring_kernel_get.restype = ctypes.c_int
    c_lib.mooring_kernel_info.restype = ctypes.c_int
    c_lib.mooring_kernel_parameter.restype = ctypes.c_int
    c_lib.mooring_kernel_parameter_name.restype = ctypes.c_int
    c_lib.mooring_kernel_occupancy.restype = ctypes.c_int
    c_lib.mooring_kernel_cooperative_blocks.restype = ctypes.c_int
    c_lib.mooring_kernel_launch.restype = ctypes.c_int
    c_lib.mooring_kernel_launch_cooperative.restype = ctypes.c_int
    c_lib.mooring_blas.restype = ctypes.c_int
    c_lib.mooring_fft.restype = ctypes.c_int
    c_lib.mooring_solver.restype = ctypes.c_int
    c_lib.mooring_graph_begin.restype = ctypes.c_int
    c_lib.mooring_graph_end.restype = ctypes.c_int
    c_lib.mooring_graph_launch.restype = ctypes.c_int
    c_lib.mooring_timer_start.restype = ctypes.c_int
    c_lib.mooring_timer_synchronize.restype = ctypes.c_int
    c_lib.mooring_timer_row_count.restype = ctypes.c_int
    c_lib.mooring_timer_row.restype = ctypes.c_int
    c_lib.mooring_kept_find.restype = ctypes.c_int
    c_lib.mooring_kept_store.restype = ctypes.c_int
    c_lib.mooring_kept_forget.restype = ctypes.c_int
    c_lib.mooring_kept_info.restype = ctypes.c_int
    c_lib.mooring_buffer_lend.restype = ctypes.c_int
    c_lib.mooring_stream_lend.restype = ctypes.c_int
    c_lib.mooring_lease_value.restype = ctypes.c_int
    c_lib.mooring_buffer_borrow.restype = ctypes.c_int
    c_lib.mooring_stream_borrow.restype = ctypes.c_int
    c_lib.mooring_context_push.restype = ctypes.c_int
    c_lib.mooring_context_pop.restype = ctypes.c_int
    c_lib.mooring_dlpack_export.restype = ctypes.c_int
    c_lib.mooring_dlpack_import.restype = ctypes.c_int
    c_lib.mooring_dlpack_collect.restype = ctypes.c_int
    c_lib.mooring_graphics_register.restype = ctypes.c_int
    c_lib.mooring_graphics_map.restype = ctypes.c_int
    c_lib.mooring_device_identity.restype = ctypes.c_int
    c_lib.mooring_external_import.restype = ctypes.c_int
    c_lib.mooring_external_buffer.restype = ctypes.c_int
    c_lib.mooring_external_texture.restype = ctypes.c_int
    c_lib.mooring_semaphore_import.restype = ctypes.c_int
    c_lib.mooring_semaphore_signal.restype = ctypes.c_int
    c_lib.mooring_semaphore_wait.restype = ctypes.c_int
    c_lib.mooring_semaphore_value.restype = ctypes.c_int
    c_lib.mooring_memory_is_damaged.restype = ctypes.c_int
    c_lib.mooring_memory_accept_contents.restype = ctypes.c_int
    c_lib.mooring_emulator_create.restype = ctypes.c_int
    c_lib.mooring_emulator_take_output.restype = ctypes.c_int
    c_lib.mooring_last_finding.restype = ctypes.c_int
    c_lib.mooring_last_finding_site.restype = ctypes.c_int


def mooring_abi_version() -> int:
    """ The loaded library's `MOORING_ABI_VERSION`."""
    return c_lib.mooring_abi_version()

def mooring_version(version: ctypes.POINTER(ctypes.POINTER(ctypes.c_char))) -> ctypes.c_int:
    """ The release number, such as "1.2.0"."""
    return c_lib.mooring_version(version)

def mooring_release(id: int) -> ctypes.c_int:
    """ Retires any id, and for an instance all that it owns. It does not wait: each resource is freed later,
 once the work that uses it has ended.

 Graphics resources are the exception. On its own thread, a Direct3D resource is unregistered at once, which waits for
 running kernels. `Cuda` says that an unmap or an unregistration has failed on this thread, in this call or in an
 earlier one. The id is retired all the same."""
    return c_lib.mooring_release(id)

def mooring_abandon(id: int) -> ctypes.c_int:
    """ `mooring_release` for a moment that the program has not chosen, as in a finalizer or at an unload. It leaves Direct3D
 alone, and reports no failed unmap."""
    return c_lib.mooring_abandon(id)

def mooring_loss_counter(counter: ctypes.POINTER(ctypes.POINTER(ctypes.c_uint32))) -> ctypes.c_int:
    """ The address of a count of the contexts that this process has lost. It is valid for good, and may be read
 at any time. When it changes, `mooring_instance_info` tells which instances were hit."""
    return c_lib.mooring_loss_counter(counter)

def mooring_incident_counter(counter: ctypes.POINTER(ctypes.POINTER(ctypes.c_uint32))) -> ctypes.c_int:
    """ Like `mooring_loss_counter`, but this count also rises when a device faults. `mooring_instance_check` tells
 which instances were hit by that."""
    return c_lib.mooring_incident_counter(counter)

def mooring_exit_notice() -> ctypes.c_int:
    """ Says that the process is about to exit. It waits up to five seconds for Mooring's own threads to leave the
 driver, and they stay out. Calls still work, but nothing is freed any more. This is for Windows, which ends
 other threads wherever they are."""
    return c_lib.mooring_exit_notice()

def mooring_snapshot(snapshot: ctypes.POINTER(MooringSnapshot)) -> ctypes.c_int:
    return c_lib.mooring_snapshot(snapshot)

def mooring_memory_counter(counter: ctypes.POINTER(ctypes.POINTER(ctypes.c_uint64))) -> ctypes.c_int:
    """ The address of a count of the bytes in all buffers, textures, pinned buffers and modules' variables, for a
 garbage collector's benefit. It is valid for good, and may be read at any time."""
    return c_lib.mooring_memory_counter(counter)

def mooring_describe(report: ctypes.POINTER(ctypes.POINTER(ctypes.c_char))) -> ctypes.c_int:
    """ A report for people: devices, versions, and where each library was sought and found."""
    return c_lib.mooring_describe(report)

def mooring_last_error(message: ctypes.POINTER(ctypes.POINTER(ctypes.c_char))) -> ctypes.c_int:
    """ The message of this thread's last failure, or empty text."""
    return c_lib.mooring_last_error(message)

def mooring_last_driver_code(code: ctypes.POINTER(ctypes.c_uint32)) -> ctypes.c_int:
    """ The driver's `CUresult` that caused this thread's last failure, or 0 if none did."""
    return c_lib.mooring_last_driver_code(code)

def mooring_last_fault(fault: ctypes.POINTER(MooringFault)) -> ctypes.c_int:
    """ Describes this thread's last failure as a fault."""
    return c_lib.mooring_last_fault(fault)

def mooring_last_diagnostic_count(count: ctypes.POINTER(ctypes.c_uint32)) -> ctypes.c_int:
    """ How many compiler messages this thread's last failure has."""
    return c_lib.mooring_last_diagnostic_count(count)

def mooring_last_diagnostic(index: int, diagnostic: ctypes.POINTER(MooringDiagnostic)) -> ctypes.c_int:
    """ One compiler message of this thread's last failure."""
    return c_lib.mooring_last_diagnostic(index, diagnostic)

def mooring_element_describe(name: ctypes.POINTER(ctypes.c_char), size: int, fields: ctypes.POINTER(MooringField), count: int, flags: int, element: ctypes.POINTER(MooringElement)) -> ctypes.c_int:
    """ Gives the element for a struct of `size` bytes, which holds for the life of the process. Describing the same struct
 again gives the same element. Fields that overlap count as a union."""
    return c_lib.mooring_element_describe(name, size, fields, count, flags, element)

def mooring_element_parse(layout: ctypes.POINTER(ctypes.c_char), element: ctypes.POINTER(MooringElement)) -> ctypes.c_int:
    """ `mooring_element_describe` for the text that the generator puts on a struct: a module package's tables of `enums`
 and `records`, of which the last record is the struct. A struct that is too large to describe gives opaque bytes."""
    return c_lib.mooring_element_parse(layout, element)

def mooring_operation_finish(host: ctypes.c_void_p, bytes: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Goes on with a pending synchronisation or download, even if its stream or source has been released. For a
 download, `host` is the whole destination; otherwise it is empty."""
    return c_lib.mooring_operation_finish(host, bytes, wait)

def mooring_operations_wait(operations: ctypes.POINTER(ctypes.c_uint64), ready: ctypes.POINTER(ctypes.c_uint8), count: int, microseconds: int, wake: ctypes.POINTER(ctypes.c_uint32)) -> ctypes.c_int:
    """ Waits until one of `operations` would get further or fail, for at most `microseconds`, and sets `ready`
 to 0 or 1 for each. It also returns once another thread makes `*wake`, which may be null, non-zero."""
    return c_lib.mooring_operations_wait(operations, ready, count, microseconds, wake)

def mooring_device_count(count: ctypes.POINTER(ctypes.c_uint32)) -> ctypes.c_int:
    """ The number of GPUs, which is 0 without a driver."""
    return c_lib.mooring_device_count(count)

def mooring_device_info(device: int, info: ctypes.POINTER(MooringDeviceInfo)) -> ctypes.c_int:
    return c_lib.mooring_device_info(device, info)

def mooring_device_free_bytes(device: int, bytes: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ The device's free memory, as the driver counts it."""
    return c_lib.mooring_device_free_bytes(device, bytes)

def mooring_device_trim(device: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Waits for pending releases, and gives back all that the device's pools hold idle. It also finishes the unmaps and
 unregistrations that wait for this thread, and reports a failed one as `mooring_release` does."""
    return c_lib.mooring_device_trim(device, wait)

def mooring_instance_open(device: int, options: ctypes.POINTER(MooringInstanceOptions), instance: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Opens an instance. `options` may be null."""
    return c_lib.mooring_instance_open(device, options, instance)

def mooring_instance_info(instance: int, info: ctypes.POINTER(MooringInstanceInfo)) -> ctypes.c_int:
    return c_lib.mooring_instance_info(instance, info)

def mooring_instance_check(instance: int) -> ctypes.c_int:
    """ Gives `DeviceFaulted` if the instance can do no more work. It asks about running work, but does not wait for it."""
    return c_lib.mooring_instance_check(instance)

def mooring_instance_last_fault(instance: int) -> ctypes.c_int:
    """ Gives `DeviceFaulted` with the reason why the last process of the instance's worker ended, if one has."""
    return c_lib.mooring_instance_last_fault(instance)

def mooring_instance_synchronize(instance: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Waits for the work that is on any of the instance's streams now."""
    return c_lib.mooring_instance_synchronize(instance, wait)

def mooring_stream_create(instance: int, stream: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    return c_lib.mooring_stream_create(instance, stream)

def mooring_stream_synchronize(instance: int, stream: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Waits for the work that is on the stream now."""
    return c_lib.mooring_stream_synchronize(instance, stream, wait)

def mooring_stream_wait_event(stream: int, event: int) -> ctypes.c_int:
    """ Makes later work on the stream wait for the event. The host does not wait."""
    return c_lib.mooring_stream_wait_event(stream, event)

def mooring_event_record(instance: int, stream: int, event: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Makes an event at the stream's present end."""
    return c_lib.mooring_event_record(instance, stream, event)

def mooring_event_synchronize(event: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    return c_lib.mooring_event_synchronize(event, wait)

def mooring_event_elapsed(start: int, end: int, milliseconds: ctypes.POINTER(ctypes.c_float), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Waits for both events, and gives the device's time between them."""
    return c_lib.mooring_event_elapsed(start, end, milliseconds, wait)

def mooring_buffer_cast(buffer: int, element: MooringElement, cast: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Gives an id for the same memory as other elements. The memory lasts until both ids are released."""
    return c_lib.mooring_buffer_cast(buffer, element, cast)

def mooring_buffer_allocate(instance: int, element: MooringElement, length: int, flags: int, stream: int, buffer: ctypes.POINTER(ctypes.c_uint64), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Allocates `length` elements, in the stream's order. They may be used on any stream at once."""
    return c_lib.mooring_buffer_allocate(instance, element, length, flags, stream, buffer, wait)

def mooring_buffer_info(buffer: int, info: ctypes.POINTER(MooringBufferInfo)) -> ctypes.c_int:
    return c_lib.mooring_buffer_info(buffer, info)

def mooring_buffer_write(buffer: int, offset: int, host: ctypes.c_void_p, bytes: int, stream: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Copies from the host. It returns once `host` has been read, which may be before the data arrives."""
    return c_lib.mooring_buffer_write(buffer, offset, host, bytes, stream, wait)

def mooring_buffer_read(buffer: int, offset: int, host: ctypes.c_void_p, bytes: int, stream: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Copies to the host, after every earlier use of the buffer on any stream."""
    return c_lib.mooring_buffer_read(buffer, offset, host, bytes, stream, wait)

def mooring_buffer_copy(destination: int, destination_offset: int, source: int, source_offset: int, bytes: int, stream: int) -> ctypes.c_int:
    """ Copies between buffers, on one of the destination's streams. The source may be another instance's, on any
 device. Between a GPU and the emulator the data goes through the host, and the call waits until it has been read."""
    return c_lib.mooring_buffer_copy(destination, destination_offset, source, source_offset, bytes, stream)

def mooring_buffer_clear(buffer: int, offset: int, bytes: int, stream: int) -> ctypes.c_int:
    """ Sets bytes to zero."""
    return c_lib.mooring_buffer_clear(buffer, offset, bytes, stream)

def mooring_buffer_fill(buffer: int, offset: int, bytes: int, value: ctypes.c_void_p, value_bytes: int, stream: int) -> ctypes.c_int:
    """ Repeats the `value_bytes` at `value` through `bytes`, which must be a multiple of them."""
    return c_lib.mooring_buffer_fill(buffer, offset, bytes, value, value_bytes, stream)

def mooring_buffer_to_read_only(instance: int, source: int, offset: int, length: int, stream: int, buffer: ctypes.POINTER(ctypes.c_uint64), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Copies `length` elements from byte `offset` to a new buffer that nothing can write to, and waits for the copy."""
    return c_lib.mooring_buffer_to_read_only(instance, source, offset, length, stream, buffer, wait)

def mooring_pinned_allocate(instance: int, element: MooringElement, length: int, pinned: ctypes.POINTER(ctypes.c_uint64), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Allocates `length` zeroed elements of pinned host memory."""
    return c_lib.mooring_pinned_allocate(instance, element, length, pinned, wait)

def mooring_pinned_open(pinned: int, memory: ctypes.POINTER(ctypes.c_void_p), access: ctypes.POINTER(ctypes.c_uint64), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Waits for the buffer's transfers, and gives its memory to the host until `access` is released. Meanwhile
 new transfers wait, and the memory stays valid even if the buffer is released or its instance closed."""
    return c_lib.mooring_pinned_open(pinned, memory, access, wait)

def mooring_pinned_transfer(pinned: int, pinned_offset: int, buffer: int, buffer_offset: int, bytes: int, to_host: int, stream: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Enqueues a copy from a pinned buffer to a device buffer, or back if `to_host` is non-zero."""
    return c_lib.mooring_pinned_transfer(pinned, pinned_offset, buffer, buffer_offset, bytes, to_host, stream, wait)

def mooring_texture_create(instance: int, element: MooringElement, shape: ctypes.POINTER(MooringTextureShape), options: ctypes.POINTER(MooringTextureOptions), stream: int, texture: ctypes.POINTER(ctypes.c_uint64), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Creates a texture with storage of its own, zeroed in the stream's order. `options` may be null."""
    return c_lib.mooring_texture_create(instance, element, shape, options, stream, texture, wait)

def mooring_texture_over_buffer(buffer: int, offset: int, bytes: int, element: MooringElement, shape: ctypes.POINTER(MooringTextureShape), pitch: int, options: ctypes.POINTER(MooringTextureOptions), texture: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Creates a texture that reads `bytes` of a buffer in place, and keeps the buffer alive. With a `shape`, which
 must be 2D, its rows are `pitch` bytes apart. With null it is read by index, with `tex1Dfetch`."""
    return c_lib.mooring_texture_over_buffer(buffer, offset, bytes, element, shape, pitch, options, texture)

def mooring_texture_info(texture: int, info: ctypes.POINTER(MooringTextureInfo)) -> ctypes.c_int:
    return c_lib.mooring_texture_info(texture, info)

def mooring_texture_object(texture: int, is_surface: int, level: int, object: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Gives the `cudaTextureObject_t`, or with `is_surface` the `cudaSurfaceObject_t` of `level`, for storing in
 a struct or a constant. A launch that reaches it that way must name the texture too."""
    return c_lib.mooring_texture_object(texture, is_surface, level, object)

def mooring_texture_write(texture: int, region: ctypes.POINTER(MooringTextureRegion), host: ctypes.c_void_p, bytes: int, stream: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Copies from the host. It returns once `host` has been read, which may be before the data arrives."""
    return c_lib.mooring_texture_write(texture, region, host, bytes, stream, wait)

def mooring_texture_read(texture: int, region: ctypes.POINTER(MooringTextureRegion), host: ctypes.c_void_p, bytes: int, stream: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Copies to the host, after every earlier use of the texture on any stream."""
    return c_lib.mooring_texture_read(texture, region, host, bytes, stream, wait)

def mooring_texture_copy(texture: int, region: ctypes.POINTER(MooringTextureRegion), buffer: int, offset: int, bytes: int, into_texture: int, stream: int) -> ctypes.c_int:
    """ Enqueues a copy from a texture to a device buffer, or back if `into_texture` is non-zero."""
    return c_lib.mooring_texture_copy(texture, region, buffer, offset, bytes, into_texture, stream)

def mooring_texture_transfer(texture: int, region: ctypes.POINTER(MooringTextureRegion), pinned: int, offset: int, bytes: int, into_texture: int, stream: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Enqueues a copy from a texture to a pinned buffer, or back if `into_texture` is non-zero."""
    return c_lib.mooring_texture_transfer(texture, region, pinned, offset, bytes, into_texture, stream, wait)

def mooring_texture_generate_mipmaps(texture: int, stream: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Enqueues computing every level after the first, each from the one before. It waits only while Mooring's kernel is
 loaded, or room is made for a temporary copy of the texture."""
    return c_lib.mooring_texture_generate_mipmaps(texture, stream, wait)

def mooring_strided_copy(instance: int, destination: ctypes.POINTER(MooringStridedView), source: ctypes.POINTER(MooringStridedView), stream: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Copies between two views of one size, and leaves the bytes between their rows alone. The pixels are of one type, or
 have three and four channels of one type. It waits as the packed copy between the same places does. For a download,
 `mooring_operation_finish` takes the destination's `host` and `host_bytes`."""
    return c_lib.mooring_strided_copy(instance, destination, source, stream, wait)

def mooring_buffer_allocate_pitched(instance: int, element: MooringElement, width: int, rows: int, flags: int, stream: int, buffer: ctypes.POINTER(ctypes.c_uint64), row_pitch_bytes: ctypes.POINTER(ctypes.c_uint64), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ `mooring_buffer_allocate` for `rows` rows of `width` elements, each padded by less than 512 bytes. The pitch is a whole
 number of elements, and a multiple of 512 bytes if an element's size is a power of two."""
    return c_lib.mooring_buffer_allocate_pitched(instance, element, width, rows, flags, stream, buffer, row_pitch_bytes, wait)

def mooring_module_compile(instance: int, name: ctypes.POINTER(ctypes.c_char), source: ctypes.c_void_p, bytes: int, options: ctypes.POINTER(MooringCompileOptions), module: ctypes.POINTER(ctypes.c_uint64), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Compiles CUDA C++ and loads it. `name` is the file name for diagnostics. `options` may be null."""
    return c_lib.mooring_module_compile(instance, name, source, bytes, options, module, wait)

def mooring_module_compile_file(instance: int, path: ctypes.POINTER(ctypes.c_char), options: ctypes.POINTER(MooringCompileOptions), module: ctypes.POINTER(ctypes.c_uint64), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Compiles a CUDA C++ file and loads it. `options` may be null."""
    return c_lib.mooring_module_compile_file(instance, path, options, module, wait)

def mooring_module_load(instance: int, image: ctypes.c_void_p, bytes: int, module: ctypes.POINTER(ctypes.c_uint64), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Loads PTX, a cubin, a fatbin or a module package."""
    return c_lib.mooring_module_load(instance, image, bytes, module, wait)

def mooring_module_clone(module: int, copy: ctypes.POINTER(ctypes.c_uint64), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Loads the module again. The copy starts with the values and bindings that the host has set."""
    return c_lib.mooring_module_clone(module, copy, wait)

def mooring_module_info(module: int, info: ctypes.POINTER(MooringModuleInfo)) -> ctypes.c_int:
    return c_lib.mooring_module_info(module, info)

def mooring_module_kernel_symbol(module: int, index: int, symbol: ctypes.POINTER(ctypes.POINTER(ctypes.c_char))) -> ctypes.c_int:
    """ The unique name of one of the module's kernels, for `mooring_kernel_get`."""
    return c_lib.mooring_module_kernel_symbol(module, index, symbol)

def mooring_module_diagnostic(module: int, index: int, diagnostic: ctypes.POINTER(MooringDiagnostic)) -> ctypes.c_int:
    return c_lib.mooring_module_diagnostic(module, index, diagnostic)

def mooring_module_source_file(module: int, index: int, path: ctypes.POINTER(ctypes.POINTER(ctypes.c_char))) -> ctypes.c_int:
    """ The full path of one of the files that the module was compiled from: the source and its headers, then each linked
 file and its own. It is empty text for an `index` past the last."""
    return c_lib.mooring_module_source_file(module, index, path)

def mooring_last_source_file(index: int, path: ctypes.POINTER(ctypes.POINTER(ctypes.c_char))) -> ctypes.c_int:
    """ The same for the compile that was this thread's last failure."""
    return c_lib.mooring_last_source_file(index, path)

def mooring_module_save(module: int, package: ctypes.c_void_p, capacity: int, bytes: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Gives the size of the module as a package, and writes the package if it fits in `capacity` bytes. The package has
 the code and its types, but no values or bindings that the host has set."""
    return c_lib.mooring_module_save(module, package, capacity, bytes)

def mooring_module_check_signatures(module: int, package: ctypes.c_void_p, bytes: int) -> ctypes.c_int:
    """ Fails unless the module has each kernel and variable of the package, with the same names, types and layouts."""
    return c_lib.mooring_module_check_signatures(module, package, bytes)

def mooring_variable_write(module: int, name: ctypes.POINTER(ctypes.c_char), element: MooringElement, first: int, host: ctypes.c_void_p, count: int, stream: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Sets a variable or part of one. Launches that are already enqueued, on any stream, keep the old value."""
    return c_lib.mooring_variable_write(module, name, element, first, host, count, stream, wait)

def mooring_variable_read(module: int, name: ctypes.POINTER(ctypes.c_char), element: MooringElement, first: int, host: ctypes.c_void_p, count: int, stream: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Reads a variable or part of one, after every earlier launch of the module."""
    return c_lib.mooring_variable_read(module, name, element, first, host, count, stream, wait)

def mooring_variable_bytes(module: int, name: ctypes.POINTER(ctypes.c_char), bytes: ctypes.POINTER(ctypes.c_uint64), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ A variable's size."""
    return c_lib.mooring_variable_bytes(module, name, bytes, wait)

def mooring_variable_bind(module: int, name: ctypes.POINTER(ctypes.c_char), resource: int, view: int, stream: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Binds a texture to a `texture<>` or `surface<>` reference or to an object variable, or a buffer to a
 pointer variable. The module keeps the resource alive. `view` is a `MooringArgumentKind`: `Surface` for a
 `cudaSurfaceObject_t`, plus 256 times its mipmap level, or 0 to go by the variable's type."""
    return c_lib.mooring_variable_bind(module, name, resource, view, stream, wait)

def mooring_kernel_get(module: int, name: ctypes.POINTER(ctypes.c_char), kernel: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Finds a kernel by its source name or its symbol."""
    return c_lib.mooring_kernel_get(module, name, kernel)

def mooring_kernel_info(kernel: int, info: ctypes.POINTER(MooringKernelInfo), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    return c_lib.mooring_kernel_info(kernel, info, wait)

def mooring_kernel_parameter(kernel: int, index: int, bytes: ctypes.POINTER(ctypes.c_uint32), type_name: ctypes.POINTER(ctypes.POINTER(ctypes.c_char))) -> ctypes.c_int:
    """ A parameter's size, and its type as text."""
    return c_lib.mooring_kernel_parameter(kernel, index, bytes, type_name)

def mooring_kernel_parameter_name(kernel: int, index: int, name: ctypes.POINTER(ctypes.POINTER(ctypes.c_char))) -> ctypes.c_int:
    """ A parameter's name in the source. It is empty if there is none, or the module does not tell it."""
    return c_lib.mooring_kernel_parameter_name(kernel, index, name)

def mooring_kernel_occupancy(kernel: int, block_threads: int, shared_bytes: int, blocks: ctypes.POINTER(ctypes.c_uint32), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ How many blocks of this size one multiprocessor runs at once."""
    return c_lib.mooring_kernel_occupancy(kernel, block_threads, shared_bytes, blocks, wait)

def mooring_kernel_cooperative_blocks(kernel: int, block_threads: int, shared_bytes: int, blocks: ctypes.POINTER(ctypes.c_uint32), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ The most blocks of this size in a cooperative launch, or 0 if the device has no such launches."""
    return c_lib.mooring_kernel_cooperative_blocks(kernel, block_threads, shared_bytes, blocks, wait)

def mooring_kernel_launch(kernel: int, shape: ctypes.POINTER(MooringLaunchShape), arguments: ctypes.POINTER(MooringArgument), count: int, stream: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Checks the shape and the arguments, and enqueues the kernel. It waits only if the module must be loaded
 again: after a lost context, or so that streams with different constants can overlap."""
    return c_lib.mooring_kernel_launch(kernel, shape, arguments, count, stream, wait)

def mooring_kernel_launch_cooperative(kernel: int, shape: ctypes.POINTER(MooringLaunchShape), arguments: ctypes.POINTER(MooringArgument), count: int, stream: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ `mooring_kernel_launch` with all blocks running at once, so that they can wait for each other. A grid of more than
 `mooring_kernel_cooperative_blocks` is refused. A kernel that `is_cooperative` gets this from either export."""
    return c_lib.mooring_kernel_launch_cooperative(kernel, shape, arguments, count, stream, wait)

def mooring_blas(instance: int, call: ctypes.POINTER(MooringBlasCall), stream: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Checks a routine's operands and enqueues it. It waits only while cuBLAS loads code on a first use, or for
 memory. If the caller gives up then, the routine may still be enqueued."""
    return c_lib.mooring_blas(instance, call, stream, wait)

def mooring_fft(instance: int, call: ctypes.POINTER(MooringFftCall), stream: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Checks a transform and enqueues it. It waits only while a new shape is planned, or for memory. If the caller
 gives up then, the transform may still be enqueued."""
    return c_lib.mooring_fft(instance, call, stream, wait)

def mooring_solver(instance: int, call: ctypes.POINTER(MooringSolverCall), stream: int, singular: ctypes.POINTER(ctypes.c_uint32), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Computes a routine, waits for it, and enqueues the copies to its outputs. `singular` gets 0, or else the column,
 from 1, at which the matrix proved singular, not positive definite or not of full rank. In that case, after a
 failure, and if the caller gives up, the outputs are as they were."""
    return c_lib.mooring_solver(instance, call, stream, singular, wait)

def mooring_graph_begin(instance: int, stream: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Makes a stream that records its work instead of running it."""
    return c_lib.mooring_graph_begin(instance, stream)

def mooring_graph_end(stream: int, graph: ctypes.POINTER(ctypes.c_uint64), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Ends a recording. The graph keeps what it uses alive. The stream is still the caller's to release."""
    return c_lib.mooring_graph_end(stream, graph, wait)

def mooring_graph_launch(graph: int, stream: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Enqueues a replay, which sees the modules' current constants and bindings."""
    return c_lib.mooring_graph_launch(graph, stream, wait)

def mooring_timer_start(instance: int, timer: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Times every launch on the instance's streams, from now until the timer is released. An instance may have several."""
    return c_lib.mooring_timer_start(instance, timer)

def mooring_timer_synchronize(timer: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Waits until each launch so far is in its row. It succeeds after a fault or a lost context too."""
    return c_lib.mooring_timer_synchronize(timer, wait)

def mooring_timer_row_count(timer: int, count: ctypes.POINTER(ctypes.c_uint32)) -> ctypes.c_int:
    """ How many rows there are now. New rows come last, and a row keeps its index."""
    return c_lib.mooring_timer_row_count(timer, count)

def mooring_timer_row(timer: int, index: int, row: ctypes.POINTER(MooringTimerRow)) -> ctypes.c_int:
    """ A row as it is now. It does not wait."""
    return c_lib.mooring_timer_row(timer, index, row)

def mooring_kept_find(instance: int, name: ctypes.POINTER(ctypes.c_char), version: ctypes.POINTER(ctypes.c_char), is_texture: int, element: MooringElement, resource: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Gives a new id for the buffer, or if `is_texture` is non-zero the texture, that is kept under this name and
 version. Gives 0 if there is none, or it was lost."""
    return c_lib.mooring_kept_find(instance, name, version, is_texture, element, resource)

def mooring_kept_store(instance: int, name: ctypes.POINTER(ctypes.c_char), version: ctypes.POINTER(ctypes.c_char), resource: int, kept: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Keeps one of the instance's resources, in place of any other version. If a racing caller has kept this
 version first, that one stays. Either way it gives a new id for the one that is kept. Borrowed
 memory is refused."""
    return c_lib.mooring_kept_store(instance, name, version, resource, kept)

def mooring_kept_forget(device: int, name: ctypes.POINTER(ctypes.c_char), found: ctypes.POINTER(ctypes.c_uint32)) -> ctypes.c_int:
    """ Stops keeping `name`, and sets `found` to whether it was kept. Its ids stay valid."""
    return c_lib.mooring_kept_forget(device, name, found)

def mooring_kept_info(device: int, index: int, info: ctypes.POINTER(MooringKeptInfo)) -> ctypes.c_int:
    """ Describes one of the device's kept resources, which are in order of name."""
    return c_lib.mooring_kept_info(device, index, info)

def mooring_buffer_lend(buffer: int, stream: int, lease: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Lends a buffer for use on a stream. The lease keeps the memory alive, past its instance, until it is released.
 The stream follows the buffer's earlier uses, and later uses follow the foreign work on it. Stream 0 stands
 for both the instance's own and CUDA's default stream."""
    return c_lib.mooring_buffer_lend(buffer, stream, lease)

def mooring_stream_lend(instance: int, stream: int, lease: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Lends a stream. The lease keeps it alive, past its instance, and waits on it cover foreign work from now on."""
    return c_lib.mooring_stream_lend(instance, stream, lease)

def mooring_lease_value(lease: int, value: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ The lent buffer's device address, or the lent stream's `CUstream`."""
    return c_lib.mooring_lease_value(lease, value)

def mooring_buffer_borrow(instance: int, address: int, element: MooringElement, length: int, buffer: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Makes a buffer of foreign device memory, which Mooring never frees. The memory must outlast the work on it.
 Its first use follows what is on CUDA's default stream now."""
    return c_lib.mooring_buffer_borrow(instance, address, element, length, buffer)

def mooring_stream_borrow(instance: int, handle: int, stream: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Makes a stream of a foreign `CUstream`, or of CUDA's default stream for 0. Mooring never destroys it. It must
 stay valid until the new id, and every lease that names it, is released."""
    return c_lib.mooring_stream_borrow(instance, handle, stream)

def mooring_context_push(instance: int) -> ctypes.c_int:
    """ Makes the instance's context current on this thread, until `mooring_context_pop`."""
    return c_lib.mooring_context_push(instance)

def mooring_context_pop() -> ctypes.c_int:
    """ Undoes this thread's last `mooring_context_push`."""
    return c_lib.mooring_context_pop()

def mooring_dlpack_export(buffer: int, shape: ctypes.POINTER(ctypes.c_int64), rank: int, consumer_stream: int, flags: int, tensor: ctypes.POINTER(ctypes.c_void_p)) -> ctypes.c_int:
    """ Gives a DLPack tensor that shares the buffer's memory and keeps it alive until its deleter is called, on any
 thread. `shape` counts scalars, row-major; with a rank of 0 it is the length, then the lanes if there are
 several. `consumer_stream` is the `CUstream` that will use the tensor, or 0 for CUDA's default stream."""
    return c_lib.mooring_dlpack_export(buffer, shape, rank, consumer_stream, flags, tensor)

def mooring_dlpack_import(instance: int, tensor: ctypes.c_void_p, flags: int, buffer: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Makes a buffer of a contiguous, writable DLPack tensor that is ready on CUDA's default stream. On success the
 tensor is Mooring's, and only `mooring_dlpack_collect` calls its deleter. On failure it stays the caller's."""
    return c_lib.mooring_dlpack_import(instance, tensor, flags, buffer)

def mooring_dlpack_collect(held: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Calls, on this thread, the deleters of imported tensors whose buffers are released and whose work has ended.
 It does not wait. `held` gets the number of imported tensors that remain."""
    return c_lib.mooring_dlpack_collect(held)

def mooring_graphics_register(instance: int, kind: int, object: int, target: int, element: MooringElement, options: ctypes.POINTER(MooringTextureOptions), resource: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Registers a resource of a `MooringGraphicsKind`. `object` is OpenGL's name for it, or its `ID3D11Resource`. Only
 an OpenGL texture has a `target`, and only a texture has `options`, which may be null. This waits for running
 kernels."""
    return c_lib.mooring_graphics_register(instance, kind, object, target, element, options, resource)

def mooring_graphics_map(resource: int, stream: int, view: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Maps a registered resource, and gives it as a buffer or a texture. Releasing that id unmaps it, after all its work
 on any stream. From then on every use of the view is refused, also through a binding, a graph or a lease."""
    return c_lib.mooring_graphics_map(resource, stream, view)

def mooring_device_identity(device: int, identity: ctypes.POINTER(MooringDeviceIdentity)) -> ctypes.c_int:
    return c_lib.mooring_device_identity(device, identity)

def mooring_external_import(instance: int, kind: int, handle: int, bytes: int, flags: int, memory: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Imports an allocation of `bytes`, by a handle of a `MooringExternalMemoryKind`, with `MOORING_EXTERNAL_` flags."""
    return c_lib.mooring_external_import(instance, kind, handle, bytes, flags, memory)

def mooring_external_buffer(memory: int, offset: int, element: MooringElement, length: int, buffer: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Makes a buffer of `length` elements from byte `offset` of imported memory, which it keeps alive."""
    return c_lib.mooring_external_buffer(memory, offset, element, length, buffer)

def mooring_external_texture(memory: int, offset: int, element: MooringElement, shape: ctypes.POINTER(MooringTextureShape), options: ctypes.POINTER(MooringTextureOptions), texture: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Makes a texture of the image at byte `offset` of imported memory, which it keeps alive. `options` may be null."""
    return c_lib.mooring_external_texture(memory, offset, element, shape, options, texture)

def mooring_semaphore_import(instance: int, kind: int, handle: int, semaphore: ctypes.POINTER(ctypes.c_uint64), wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Imports a semaphore by a handle of a `MooringSemaphoreKind`. The first one on a device starts Vulkan."""
    return c_lib.mooring_semaphore_import(instance, kind, handle, semaphore, wait)

def mooring_semaphore_signal(semaphore: int, value: int, stream: int) -> ctypes.c_int:
    """ Sets a semaphore to `value` once the stream's earlier work has ended. For a binary one, `value` is 0."""
    return c_lib.mooring_semaphore_signal(semaphore, value, stream)

def mooring_semaphore_wait(semaphore: int, value: int, wait: ctypes.POINTER(MooringWait)) -> ctypes.c_int:
    """ Waits on the host until a semaphore has reached `value`. Giving the wait up leaves nothing on the device."""
    return c_lib.mooring_semaphore_wait(semaphore, value, wait)

def mooring_semaphore_value(semaphore: int, value: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ The value that a semaphore has now."""
    return c_lib.mooring_semaphore_value(semaphore, value)

def mooring_memory_is_damaged(memory: int, is_damaged: ctypes.POINTER(ctypes.c_uint32)) -> ctypes.c_int:
    """ Gives 1 if using the memory fails until it is overwritten or accepted, and 0 otherwise."""
    return c_lib.mooring_memory_is_damaged(memory, is_damaged)

def mooring_memory_accept_contents(memory: int) -> ctypes.c_int:
    """ Makes damaged memory usable with whatever it holds."""
    return c_lib.mooring_memory_accept_contents(memory)

def mooring_emulator_create(options: ctypes.POINTER(MooringEmulatorOptions), device: ctypes.POINTER(ctypes.c_uint32), emulator: ctypes.POINTER(ctypes.c_uint64)) -> ctypes.c_int:
    """ Makes an emulated device that is apart from all others, and gives its id and its device number. `options` may be
 null, for every check. The number works until the id is released, and open instances work on after that."""
    return c_lib.mooring_emulator_create(options, device, emulator)

def mooring_emulator_take_output(emulator: int, text: ctypes.POINTER(ctypes.POINTER(ctypes.c_char))) -> ctypes.c_int:
    """ Gives what the emulator's kernels have printed since the last call. It does not wait for running work."""
    return c_lib.mooring_emulator_take_output(emulator, text)

def mooring_last_finding(finding: ctypes.POINTER(MooringFinding)) -> ctypes.c_int:
    """ Describes this thread's last failure as an emulator's finding."""
    return c_lib.mooring_last_finding(finding)

def mooring_last_finding_site(index: int, site: ctypes.POINTER(MooringFaultSite)) -> ctypes.c_int:
    """ One site of that finding. The other thread's follow those of the faulting one."""
    return c_lib.mooring_last_finding_site(index, site)


MOORING_ABI_VERSION = 2
MOORING_MOST_STRUCT_BYTES = 65536
MOORING_FIELD_UTF16 = 1
MOORING_STRUCT_REORDERED = 1
MOORING_WAIT_DETACH = 1
MOORING_WAIT_DETACHED = 2
MOORING_DEVICE_DEFAULT = 65535
MOORING_DEVICE_EMULATOR = 65536
MOORING_DEVICE_CREATED = 131072
MOORING_WORKER = 1
MOORING_WORKER_STANDBY = 2
MOORING_BUFFER_UNINITIALIZED = 1
MOORING_BUFFER_SCRATCH = 2
MOORING_TEXTURE_LINEAR = 1
MOORING_TEXTURE_LINEAR_MIPMAPS = 2
MOORING_TEXTURE_NORMALIZED_COORDINATES = 4
MOORING_TEXTURE_NORMALIZED_VALUES = 8
MOORING_TEXTURE_SRGB = 16
MOORING_TEXTURE_MAX_LEVEL = 32
MOORING_TEXTURE_SURFACE = 64
MOORING_TEXTURE_RESTORABLE = 128
MOORING_TEXTURE_UNINITIALIZED = 256
MOORING_MOST_IMAGE_BYTES = 1073741824
MOORING_BLAS_UPPER = 1
MOORING_BLAS_UNIT_DIAGONAL = 2
MOORING_BLAS_RIGHT = 4
MOORING_BLAS_TF32 = 8
MOORING_MATRIX_COLUMN_MAJOR = 1
MOORING_MATRIX_CONJUGATED = 2
MOORING_FFT_INVERSE = 1
MOORING_DLPACK_LEGACY = 1
MOORING_EXTERNAL_DEDICATED = 1
MOORING_EXTERNAL_RENDER_TARGET = 2
MOORING_CHECK_RACES = 1
MOORING_CHECK_STREAM_RACES = 2
MOORING_CHECK_BARRIERS = 4
MOORING_CHECK_UNWRITTEN = 8
MOORING_CHECK_BOUNDS = 16
MOORING_CHECK_DISPOSED = 32


TRUE = ctypes.c_uint8(1)
FALSE = ctypes.c_uint8(0)


def _errcheck(returned, success):
    """Checks for FFIErrors and converts them to an exception."""
    if returned == success: return
    else: raise Exception(f"Function returned error: {returned}")


class CallbackVars(object):
    """Helper to be used `lambda x: setattr(cv, "x", x)` when getting values from callbacks."""
    def __str__(self):
        rval = ""
        for var in  filter(lambda x: "__" not in x, dir(self)):
            rval += f"{var}: {getattr(self, var)}"
        return rval


class _Iter(object):
    """Helper for slice iterators."""
    def __init__(self, target):
        self.i = 0
        self.target = target

    def __iter__(self):
        self.i = 0
        return self

    def __next__(self):
        if self.i >= self.target.len:
            raise StopIteration()
        rval = self.target[self.i]
        self.i += 1
        return rval


class MooringArgumentKind:
    #  A number or struct of type `element`. Up to 16 bytes lie in `value` and `offset`; for more, `value`
    #  is their address.
    Value = 1
    #  `value` is a buffer's id, and `offset` a byte in it.
    Buffer = 2
    #  `value` is a texture's id, passed as a `cudaTextureObject_t`.
    Texture = 3
    #  `value` is a texture's id, and `offset` a mipmap level, passed as a `cudaSurfaceObject_t`.
    Surface = 4
    #  `value` is a buffer or texture that the kernel reaches some other way. It takes no parameter's place.
    Uses = 5
    #  A null pointer.
    Null = 6
    #  As `Buffer`, and `element.size` is how many bytes from `offset` the kernel may reach. A checking emulator
    #  reports an access outside them.
    Slice = 7


class MooringBlasRoutine:
    """ What to compute from the operands of a `MooringBlasCall`. Elements are float, double or two lanes of either."""
    #  Vectors: `c = alpha a + c`.
    Axpy = 1
    #  A vector: `c = alpha c`.
    Scal = 2
    #  Vectors: `c = a`.
    Copy = 3
    #  Exchanges the vectors `a` and `c`.
    Swap = 4
    #  One element `c` gets the dot product of `a` and `b`.
    Dot = 5
    #  The same, with `a` conjugated.
    Dotc = 6
    #  One real element `c` gets the length of `a`.
    Nrm2 = 7
    #  One real element `c` gets the sum of the magnitudes of all parts of `a`.
    Asum = 8
    #  One `int64_t` element `c` gets the index of `a`'s largest element, from 0, or -1 if there is none.
    Iamax = 9
    #  `c = alpha a b + beta c` for vectors `b` and `c`.
    Gemv = 10
    #  `c = alpha a transpose(b) + c` for vectors `a` and `b`.
    Ger = 11
    #  `Gemv` for a symmetric `a`.
    Symv = 12
    #  `c = inverse(a) c` for a triangular `a` and a vector `c`.
    Trsv = 13
    #  `c = alpha a b + beta c`, also for batches, and for half or bfloat16 into the same type or float.
    Gemm = 14
    #  `Gemm` for a symmetric `a`.
    Symm = 15
    #  One triangle of `c = alpha a transpose(a) + beta c`.
    Syrk = 16
    #  `c = alpha inverse(a) c` for a triangular `a`.
    Trsm = 17
    #  `c = alpha a + beta b`.
    Geam = 18
    #  `c = inverse(a) b`, also for batches. `status` gets an `int32_t` for each: 0, or more if `a` is singular.
    Solve = 19


class MooringExternalMemoryKind:
    Vulkan = 0
    Direct3D12Heap = 1
    Direct3D12Resource = 2
    Direct3D11Resource = 3
    Direct3D11LegacyResource = 4


class MooringFindingKind:
    #  The failure is no fault of a kernel on an emulator in this process.
    Unknown = 0
    #  Outside its allocation, slice or array, or a write to read-only memory.
    InvalidAddress = 1
    MisalignedAddress = 2
    DisposedBuffer = 3
    UnwrittenRead = 4
    Race = 5
    #  A barrier or a warp function that not all of its threads reach.
    Barrier = 6
    TimeLimit = 7
    #  A failed `assert`, or a trap.
    Assertion = 8
    #  Such as a stack overflow, or a texture that is not bound.
    Other = 9


class MooringGraphicsKind:
    OpenGlTexture = 0
    OpenGlBuffer = 1
    Direct3D11Texture = 2
    Direct3D11Buffer = 3


class MooringScalar:
    """ The kind of number in an element."""
    #  A struct, of which only the size is checked. With a size of 1, untyped bytes.
    Opaque = 0
    Bool = 1
    I8 = 2
    U8 = 3
    I16 = 4
    U16 = 5
    I32 = 6
    U32 = 7
    I64 = 8
    U64 = 9
    F16 = 10
    BF16 = 11
    F32 = 12
    F64 = 13
    #  A struct with known fields, as `mooring_element_describe` gives it.
    Struct = 14


class MooringSemaphoreKind:
    VulkanTimeline = 0
    VulkanBinary = 1
    Direct3D12Fence = 2
    Direct3D11Fence = 3


class MooringSolverRoutine:
    """ What to compute from the operands of a `MooringSolverCall`. Elements are float, double or two lanes of either."""
    #  `c = inverse(a) b`.
    Solve = 1
    #  `b` gets both LU factors of `a`, and the `int32_t` vector `c` the row, from 0, that each row was exchanged with.
    Lu = 2
    #  `d` gets the solution for `c`, given the factors `a` and the pivots `b` of `Lu`.
    SolveLu = 3
    #  `b` gets the Cholesky factor of one triangle of `a`, and zeros in its other triangle.
    Cholesky = 4
    #  `c` gets the solution for `b`, given the factor `a` of `Cholesky`.
    SolveCholesky = 5
    #  `c` gets the shortest solution that brings `a c` nearest to `b`.
    LeastSquares = 6
    #  The real vector `b` gets the singular values of `a`. Unless both are absent, `a = c diagonal(b) d`.
    Svd = 7
    #  The real vector `b` gets the eigenvalues of one triangle of `a`. Unless it is absent, `c` gets their vectors.
    SymmetricEigen = 8


class MooringStatus:
    """ The result of a call."""
    Ok = 0
    #  The wait's slice has ended. Repeat the call with the same `MooringWait`.
    Pending = 1
    InvalidArgument = 2
    #  An id has been released, or its instance closed.
    Disposed = 3
    #  The driver or a library failed, or a module cannot be loaded.
    Cuda = 4
    Compile = 5
    LibraryMissing = 6
    OutOfMemory = 7
    #  Other code destroyed the context that held this memory or work.
    DeviceLost = 8
    #  A kernel faulted. Without a worker, the device is unusable until the process ends. See `mooring_last_fault`.
    DeviceFaulted = 9
    #  The process is exiting, and every call is refused.
    Exiting = 10
    #  This is a forked child, where CUDA does not work.
    Forked = 11
    #  A bug in Mooring.
    Internal = 12


class MooringTextureAddress:
    Clamp = 0
    Wrap = 1
    Mirror = 2
    Border = 3


class MooringTextureKind:
    Texture1D = 0
    Texture2D = 1
    Texture3D = 2
    Layered1D = 3
    Layered2D = 4
    Cubemap = 5
    LayeredCubemap = 6


class MooringDeviceIdentity(ctypes.Structure):
    """ How graphics APIs know a device."""

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("reserved", ctypes.c_uint32),
        ("uuid_low", ctypes.c_uint64),
        ("uuid_high", ctypes.c_uint64),
        ("luid", ctypes.c_uint64),
    ]

    def __init__(self, size: int = None, reserved: int = None, uuid_low: int = None, uuid_high: int = None, luid: int = None):
        if size is not None:
            self.size = size
        if reserved is not None:
            self.reserved = reserved
        if uuid_low is not None:
            self.uuid_low = uuid_low
        if uuid_high is not None:
            self.uuid_high = uuid_high
        if luid is not None:
            self.luid = luid

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def reserved(self) -> int:
        return ctypes.Structure.__get__(self, "reserved")

    @reserved.setter
    def reserved(self, value: int):
        return ctypes.Structure.__set__(self, "reserved", value)

    @property
    def uuid_low(self) -> int:
        """ In memory, these two are the 16 bytes of Vulkan's `deviceUUID`."""
        return ctypes.Structure.__get__(self, "uuid_low")

    @uuid_low.setter
    def uuid_low(self, value: int):
        """ In memory, these two are the 16 bytes of Vulkan's `deviceUUID`."""
        return ctypes.Structure.__set__(self, "uuid_low", value)

    @property
    def uuid_high(self) -> int:
        return ctypes.Structure.__get__(self, "uuid_high")

    @uuid_high.setter
    def uuid_high(self, value: int):
        return ctypes.Structure.__set__(self, "uuid_high", value)

    @property
    def luid(self) -> int:
        """ The adapter's `LUID`, or 0 where it has none, as on Linux."""
        return ctypes.Structure.__get__(self, "luid")

    @luid.setter
    def luid(self, value: int):
        """ The adapter's `LUID`, or 0 where it has none, as on Linux."""
        return ctypes.Structure.__set__(self, "luid", value)


class MooringElement(ctypes.Structure):
    """ The type of a value, or of a buffer's or texture's elements. A complex number has two lanes."""

    # These fields represent the underlying C data layout
    _fields_ = [
        ("scalar", ctypes.c_uint16),
        ("lanes", ctypes.c_uint16),
        ("size", ctypes.c_uint32),
    ]

    def __init__(self, scalar: int = None, lanes: int = None, size: int = None):
        if scalar is not None:
            self.scalar = scalar
        if lanes is not None:
            self.lanes = lanes
        if size is not None:
            self.size = size

    @property
    def scalar(self) -> int:
        """ A `MooringScalar`."""
        return ctypes.Structure.__get__(self, "scalar")

    @scalar.setter
    def scalar(self, value: int):
        """ A `MooringScalar`."""
        return ctypes.Structure.__set__(self, "scalar", value)

    @property
    def lanes(self) -> int:
        """ From 1 to 4. For a `Struct`, the number of its description."""
        return ctypes.Structure.__get__(self, "lanes")

    @lanes.setter
    def lanes(self, value: int):
        """ From 1 to 4. For a `Struct`, the number of its description."""
        return ctypes.Structure.__set__(self, "lanes", value)

    @property
    def size(self) -> int:
        """ In bytes."""
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        """ In bytes."""
        return ctypes.Structure.__set__(self, "size", value)


class MooringEmulatorOptions(ctypes.Structure):

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("skipped_checks", ctypes.c_uint32),
        ("memory_bytes", ctypes.c_uint64),
        ("time_limit_ms", ctypes.c_uint32),
        ("warp_synchronous", ctypes.c_uint32),
        ("capture_printf", ctypes.c_uint32),
        ("reserved", ctypes.c_uint32),
    ]

    def __init__(self, size: int = None, skipped_checks: int = None, memory_bytes: int = None, time_limit_ms: int = None, warp_synchronous: int = None, capture_printf: int = None, reserved: int = None):
        if size is not None:
            self.size = size
        if skipped_checks is not None:
            self.skipped_checks = skipped_checks
        if memory_bytes is not None:
            self.memory_bytes = memory_bytes
        if time_limit_ms is not None:
            self.time_limit_ms = time_limit_ms
        if warp_synchronous is not None:
            self.warp_synchronous = warp_synchronous
        if capture_printf is not None:
            self.capture_printf = capture_printf
        if reserved is not None:
            self.reserved = reserved

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def skipped_checks(self) -> int:
        """ The `MOORING_CHECK_` flags of the checks to turn off."""
        return ctypes.Structure.__get__(self, "skipped_checks")

    @skipped_checks.setter
    def skipped_checks(self, value: int):
        """ The `MOORING_CHECK_` flags of the checks to turn off."""
        return ctypes.Structure.__set__(self, "skipped_checks", value)

    @property
    def memory_bytes(self) -> int:
        """ The device's memory, or 0 for 8 GiB."""
        return ctypes.Structure.__get__(self, "memory_bytes")

    @memory_bytes.setter
    def memory_bytes(self, value: int):
        """ The device's memory, or 0 for 8 GiB."""
        return ctypes.Structure.__set__(self, "memory_bytes", value)

    @property
    def time_limit_ms(self) -> int:
        """ The longest that one kernel may run, or 0 for no limit."""
        return ctypes.Structure.__get__(self, "time_limit_ms")

    @time_limit_ms.setter
    def time_limit_ms(self, value: int):
        """ The longest that one kernel may run, or 0 for no limit."""
        return ctypes.Structure.__set__(self, "time_limit_ms", value)

    @property
    def warp_synchronous(self) -> int:
        """ Non-zero to take the threads of a warp to run in lockstep, as old code does."""
        return ctypes.Structure.__get__(self, "warp_synchronous")

    @warp_synchronous.setter
    def warp_synchronous(self, value: int):
        """ Non-zero to take the threads of a warp to run in lockstep, as old code does."""
        return ctypes.Structure.__set__(self, "warp_synchronous", value)

    @property
    def capture_printf(self) -> int:
        """ Non-zero to keep what kernels print for `mooring_emulator_take_output`."""
        return ctypes.Structure.__get__(self, "capture_printf")

    @capture_printf.setter
    def capture_printf(self, value: int):
        """ Non-zero to keep what kernels print for `mooring_emulator_take_output`."""
        return ctypes.Structure.__set__(self, "capture_printf", value)

    @property
    def reserved(self) -> int:
        return ctypes.Structure.__get__(self, "reserved")

    @reserved.setter
    def reserved(self, value: int):
        return ctypes.Structure.__set__(self, "reserved", value)


class MooringFftCall(ctypes.Structure):
    """ `count` signals without gaps. The buffers' elements say which transform it is: complex to complex, real to
 complex (forward) or complex to real (inverse). The complex side of a real one is `width / 2 + 1` wide."""

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("flags", ctypes.c_uint32),
        ("width", ctypes.c_uint64),
        ("height", ctypes.c_uint64),
        ("depth", ctypes.c_uint64),
        ("count", ctypes.c_uint64),
        ("input", ctypes.c_uint64),
        ("input_offset", ctypes.c_uint64),
        ("input_length", ctypes.c_uint64),
        ("output", ctypes.c_uint64),
        ("output_offset", ctypes.c_uint64),
        ("output_length", ctypes.c_uint64),
    ]

    def __init__(self, size: int = None, flags: int = None, width: int = None, height: int = None, depth: int = None, count: int = None, input: int = None, input_offset: int = None, input_length: int = None, output: int = None, output_offset: int = None, output_length: int = None):
        if size is not None:
            self.size = size
        if flags is not None:
            self.flags = flags
        if width is not None:
            self.width = width
        if height is not None:
            self.height = height
        if depth is not None:
            self.depth = depth
        if count is not None:
            self.count = count
        if input is not None:
            self.input = input
        if input_offset is not None:
            self.input_offset = input_offset
        if input_length is not None:
            self.input_length = input_length
        if output is not None:
            self.output = output
        if output_offset is not None:
            self.output_offset = output_offset
        if output_length is not None:
            self.output_length = output_length

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def flags(self) -> int:
        return ctypes.Structure.__get__(self, "flags")

    @flags.setter
    def flags(self, value: int):
        return ctypes.Structure.__set__(self, "flags", value)

    @property
    def width(self) -> int:
        """ Elements along the width are adjacent. A dimension that the signals lack is 1."""
        return ctypes.Structure.__get__(self, "width")

    @width.setter
    def width(self, value: int):
        """ Elements along the width are adjacent. A dimension that the signals lack is 1."""
        return ctypes.Structure.__set__(self, "width", value)

    @property
    def height(self) -> int:
        return ctypes.Structure.__get__(self, "height")

    @height.setter
    def height(self, value: int):
        return ctypes.Structure.__set__(self, "height", value)

    @property
    def depth(self) -> int:
        return ctypes.Structure.__get__(self, "depth")

    @depth.setter
    def depth(self, value: int):
        return ctypes.Structure.__set__(self, "depth", value)

    @property
    def count(self) -> int:
        return ctypes.Structure.__get__(self, "count")

    @count.setter
    def count(self, value: int):
        return ctypes.Structure.__set__(self, "count", value)

    @property
    def input(self) -> int:
        """ A buffer's id. Offsets and lengths are in elements."""
        return ctypes.Structure.__get__(self, "input")

    @input.setter
    def input(self, value: int):
        """ A buffer's id. Offsets and lengths are in elements."""
        return ctypes.Structure.__set__(self, "input", value)

    @property
    def input_offset(self) -> int:
        return ctypes.Structure.__get__(self, "input_offset")

    @input_offset.setter
    def input_offset(self, value: int):
        return ctypes.Structure.__set__(self, "input_offset", value)

    @property
    def input_length(self) -> int:
        return ctypes.Structure.__get__(self, "input_length")

    @input_length.setter
    def input_length(self, value: int):
        return ctypes.Structure.__set__(self, "input_length", value)

    @property
    def output(self) -> int:
        return ctypes.Structure.__get__(self, "output")

    @output.setter
    def output(self, value: int):
        return ctypes.Structure.__set__(self, "output", value)

    @property
    def output_offset(self) -> int:
        return ctypes.Structure.__get__(self, "output_offset")

    @output_offset.setter
    def output_offset(self, value: int):
        return ctypes.Structure.__set__(self, "output_offset", value)

    @property
    def output_length(self) -> int:
        return ctypes.Structure.__get__(self, "output_length")

    @output_length.setter
    def output_length(self, value: int):
        return ctypes.Structure.__set__(self, "output_length", value)


class MooringInstanceInfo(ctypes.Structure):

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("device", ctypes.c_uint32),
        ("losses", ctypes.c_uint32),
        ("in_worker", ctypes.c_uint32),
        ("worker_faults", ctypes.c_uint32),
        ("worker_process", ctypes.c_uint32),
    ]

    def __init__(self, size: int = None, device: int = None, losses: int = None, in_worker: int = None, worker_faults: int = None, worker_process: int = None):
        if size is not None:
            self.size = size
        if device is not None:
            self.device = device
        if losses is not None:
            self.losses = losses
        if in_worker is not None:
            self.in_worker = in_worker
        if worker_faults is not None:
            self.worker_faults = worker_faults
        if worker_process is not None:
            self.worker_process = worker_process

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def device(self) -> int:
        return ctypes.Structure.__get__(self, "device")

    @device.setter
    def device(self, value: int):
        return ctypes.Structure.__set__(self, "device", value)

    @property
    def losses(self) -> int:
        """ How often the instance's context has been lost since the process began."""
        return ctypes.Structure.__get__(self, "losses")

    @losses.setter
    def losses(self, value: int):
        """ How often the instance's context has been lost since the process began."""
        return ctypes.Structure.__set__(self, "losses", value)

    @property
    def in_worker(self) -> int:
        """ Non-zero if the instance has a worker."""
        return ctypes.Structure.__get__(self, "in_worker")

    @in_worker.setter
    def in_worker(self, value: int):
        """ Non-zero if the instance has a worker."""
        return ctypes.Structure.__set__(self, "in_worker", value)

    @property
    def worker_faults(self) -> int:
        """ How often a process of the instance's worker has ended by a fault, a time-out or a kill."""
        return ctypes.Structure.__get__(self, "worker_faults")

    @worker_faults.setter
    def worker_faults(self, value: int):
        """ How often a process of the instance's worker has ended by a fault, a time-out or a kill."""
        return ctypes.Structure.__set__(self, "worker_faults", value)

    @property
    def worker_process(self) -> int:
        """ The id of the worker's process, or 0 if there is none at the moment."""
        return ctypes.Structure.__get__(self, "worker_process")

    @worker_process.setter
    def worker_process(self, value: int):
        """ The id of the worker's process, or 0 if there is none at the moment."""
        return ctypes.Structure.__set__(self, "worker_process", value)


class MooringLaunchShape(ctypes.Structure):
    """ With an all-zero block, the grid is a number of threads, and Mooring picks blocks that cover them."""

    # These fields represent the underlying C data layout
    _fields_ = [
        ("grid_x", ctypes.c_uint64),
        ("grid_y", ctypes.c_uint64),
        ("grid_z", ctypes.c_uint64),
        ("block_x", ctypes.c_uint32),
        ("block_y", ctypes.c_uint32),
        ("block_z", ctypes.c_uint32),
        ("shared_bytes", ctypes.c_uint32),
    ]

    def __init__(self, grid_x: int = None, grid_y: int = None, grid_z: int = None, block_x: int = None, block_y: int = None, block_z: int = None, shared_bytes: int = None):
        if grid_x is not None:
            self.grid_x = grid_x
        if grid_y is not None:
            self.grid_y = grid_y
        if grid_z is not None:
            self.grid_z = grid_z
        if block_x is not None:
            self.block_x = block_x
        if block_y is not None:
            self.block_y = block_y
        if block_z is not None:
            self.block_z = block_z
        if shared_bytes is not None:
            self.shared_bytes = shared_bytes

    @property
    def grid_x(self) -> int:
        return ctypes.Structure.__get__(self, "grid_x")

    @grid_x.setter
    def grid_x(self, value: int):
        return ctypes.Structure.__set__(self, "grid_x", value)

    @property
    def grid_y(self) -> int:
        return ctypes.Structure.__get__(self, "grid_y")

    @grid_y.setter
    def grid_y(self, value: int):
        return ctypes.Structure.__set__(self, "grid_y", value)

    @property
    def grid_z(self) -> int:
        return ctypes.Structure.__get__(self, "grid_z")

    @grid_z.setter
    def grid_z(self, value: int):
        return ctypes.Structure.__set__(self, "grid_z", value)

    @property
    def block_x(self) -> int:
        return ctypes.Structure.__get__(self, "block_x")

    @block_x.setter
    def block_x(self, value: int):
        return ctypes.Structure.__set__(self, "block_x", value)

    @property
    def block_y(self) -> int:
        return ctypes.Structure.__get__(self, "block_y")

    @block_y.setter
    def block_y(self, value: int):
        return ctypes.Structure.__set__(self, "block_y", value)

    @property
    def block_z(self) -> int:
        return ctypes.Structure.__get__(self, "block_z")

    @block_z.setter
    def block_z(self, value: int):
        return ctypes.Structure.__set__(self, "block_z", value)

    @property
    def shared_bytes(self) -> int:
        """ Dynamic shared memory for each block."""
        return ctypes.Structure.__get__(self, "shared_bytes")

    @shared_bytes.setter
    def shared_bytes(self, value: int):
        """ Dynamic shared memory for each block."""
        return ctypes.Structure.__set__(self, "shared_bytes", value)


class MooringMatrix(ctypes.Structure):
    """ A view of a buffer, counted in elements. A vector has one column, and its stride is `leading`."""

    # These fields represent the underlying C data layout
    _fields_ = [
        ("buffer", ctypes.c_uint64),
        ("offset", ctypes.c_uint64),
        ("rows", ctypes.c_uint64),
        ("columns", ctypes.c_uint64),
        ("leading", ctypes.c_uint64),
        ("count", ctypes.c_uint64),
        ("step", ctypes.c_uint64),
        ("flags", ctypes.c_uint32),
        ("reserved", ctypes.c_uint32),
    ]

    def __init__(self, buffer: int = None, offset: int = None, rows: int = None, columns: int = None, leading: int = None, count: int = None, step: int = None, flags: int = None, reserved: int = None):
        if buffer is not None:
            self.buffer = buffer
        if offset is not None:
            self.offset = offset
        if rows is not None:
            self.rows = rows
        if columns is not None:
            self.columns = columns
        if leading is not None:
            self.leading = leading
        if count is not None:
            self.count = count
        if step is not None:
            self.step = step
        if flags is not None:
            self.flags = flags
        if reserved is not None:
            self.reserved = reserved

    @property
    def buffer(self) -> int:
        """ A buffer's id, or 0 for an operand that the routine lacks."""
        return ctypes.Structure.__get__(self, "buffer")

    @buffer.setter
    def buffer(self, value: int):
        """ A buffer's id, or 0 for an operand that the routine lacks."""
        return ctypes.Structure.__set__(self, "buffer", value)

    @property
    def offset(self) -> int:
        return ctypes.Structure.__get__(self, "offset")

    @offset.setter
    def offset(self, value: int):
        return ctypes.Structure.__set__(self, "offset", value)

    @property
    def rows(self) -> int:
        return ctypes.Structure.__get__(self, "rows")

    @rows.setter
    def rows(self, value: int):
        return ctypes.Structure.__set__(self, "rows", value)

    @property
    def columns(self) -> int:
        return ctypes.Structure.__get__(self, "columns")

    @columns.setter
    def columns(self, value: int):
        return ctypes.Structure.__set__(self, "columns", value)

    @property
    def leading(self) -> int:
        """ From one row to the next, or for a column-major matrix from one column to the next."""
        return ctypes.Structure.__get__(self, "leading")

    @leading.setter
    def leading(self, value: int):
        """ From one row to the next, or for a column-major matrix from one column to the next."""
        return ctypes.Structure.__set__(self, "leading", value)

    @property
    def count(self) -> int:
        """ The number of matrices: 1, but for a batch."""
        return ctypes.Structure.__get__(self, "count")

    @count.setter
    def count(self, value: int):
        """ The number of matrices: 1, but for a batch."""
        return ctypes.Structure.__set__(self, "count", value)

    @property
    def step(self) -> int:
        """ From one matrix of a batch to the next."""
        return ctypes.Structure.__get__(self, "step")

    @step.setter
    def step(self, value: int):
        """ From one matrix of a batch to the next."""
        return ctypes.Structure.__set__(self, "step", value)

    @property
    def flags(self) -> int:
        return ctypes.Structure.__get__(self, "flags")

    @flags.setter
    def flags(self, value: int):
        return ctypes.Structure.__set__(self, "flags", value)

    @property
    def reserved(self) -> int:
        """ Zero."""
        return ctypes.Structure.__get__(self, "reserved")

    @reserved.setter
    def reserved(self, value: int):
        """ Zero."""
        return ctypes.Structure.__set__(self, "reserved", value)


class MooringModuleInfo(ctypes.Structure):

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("kernel_count", ctypes.c_uint32),
        ("diagnostic_count", ctypes.c_uint32),
    ]

    def __init__(self, size: int = None, kernel_count: int = None, diagnostic_count: int = None):
        if size is not None:
            self.size = size
        if kernel_count is not None:
            self.kernel_count = kernel_count
        if diagnostic_count is not None:
            self.diagnostic_count = diagnostic_count

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def kernel_count(self) -> int:
        return ctypes.Structure.__get__(self, "kernel_count")

    @kernel_count.setter
    def kernel_count(self, value: int):
        return ctypes.Structure.__set__(self, "kernel_count", value)

    @property
    def diagnostic_count(self) -> int:
        """ The compiler's warnings."""
        return ctypes.Structure.__get__(self, "diagnostic_count")

    @diagnostic_count.setter
    def diagnostic_count(self, value: int):
        """ The compiler's warnings."""
        return ctypes.Structure.__set__(self, "diagnostic_count", value)


class MooringSnapshot(ctypes.Structure):
    """ What the process holds."""

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("live_instances", ctypes.c_uint64),
        ("live_resources", ctypes.c_uint64),
        ("device_bytes", ctypes.c_uint64),
        ("pooled_bytes", ctypes.c_uint64),
        ("pending_releases", ctypes.c_uint64),
        ("pending_bytes", ctypes.c_uint64),
        ("staging_bytes", ctypes.c_uint64),
        ("kept_resources", ctypes.c_uint64),
        ("kept_bytes", ctypes.c_uint64),
        ("compilations", ctypes.c_uint64),
        ("scratch_bytes", ctypes.c_uint64),
    ]

    def __init__(self, size: int = None, live_instances: int = None, live_resources: int = None, device_bytes: int = None, pooled_bytes: int = None, pending_releases: int = None, pending_bytes: int = None, staging_bytes: int = None, kept_resources: int = None, kept_bytes: int = None, compilations: int = None, scratch_bytes: int = None):
        if size is not None:
            self.size = size
        if live_instances is not None:
            self.live_instances = live_instances
        if live_resources is not None:
            self.live_resources = live_resources
        if device_bytes is not None:
            self.device_bytes = device_bytes
        if pooled_bytes is not None:
            self.pooled_bytes = pooled_bytes
        if pending_releases is not None:
            self.pending_releases = pending_releases
        if pending_bytes is not None:
            self.pending_bytes = pending_bytes
        if staging_bytes is not None:
            self.staging_bytes = staging_bytes
        if kept_resources is not None:
            self.kept_resources = kept_resources
        if kept_bytes is not None:
            self.kept_bytes = kept_bytes
        if compilations is not None:
            self.compilations = compilations
        if scratch_bytes is not None:
            self.scratch_bytes = scratch_bytes

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def live_instances(self) -> int:
        return ctypes.Structure.__get__(self, "live_instances")

    @live_instances.setter
    def live_instances(self, value: int):
        return ctypes.Structure.__set__(self, "live_instances", value)

    @property
    def live_resources(self) -> int:
        """ Ids of buffers, textures, modules, streams, events, graphs and leases."""
        return ctypes.Structure.__get__(self, "live_resources")

    @live_resources.setter
    def live_resources(self, value: int):
        """ Ids of buffers, textures, modules, streams, events, graphs and leases."""
        return ctypes.Structure.__set__(self, "live_resources", value)

    @property
    def device_bytes(self) -> int:
        """ The device memory of buffers and textures, also where only a binding, a graph or a lease holds one.
 Those that are only kept count in `kept_bytes` instead."""
        return ctypes.Structure.__get__(self, "device_bytes")

    @device_bytes.setter
    def device_bytes(self, value: int):
        """ The device memory of buffers and textures, also where only a binding, a graph or a lease holds one.
 Those that are only kept count in `kept_bytes` instead."""
        return ctypes.Structure.__set__(self, "device_bytes", value)

    @property
    def pooled_bytes(self) -> int:
        """ Idle device memory that is kept for reuse."""
        return ctypes.Structure.__get__(self, "pooled_bytes")

    @pooled_bytes.setter
    def pooled_bytes(self, value: int):
        """ Idle device memory that is kept for reuse."""
        return ctypes.Structure.__set__(self, "pooled_bytes", value)

    @property
    def pending_releases(self) -> int:
        """ Released resources that wait to be freed, and their device memory."""
        return ctypes.Structure.__get__(self, "pending_releases")

    @pending_releases.setter
    def pending_releases(self, value: int):
        """ Released resources that wait to be freed, and their device memory."""
        return ctypes.Structure.__set__(self, "pending_releases", value)

    @property
    def pending_bytes(self) -> int:
        return ctypes.Structure.__get__(self, "pending_bytes")

    @pending_bytes.setter
    def pending_bytes(self, value: int):
        return ctypes.Structure.__set__(self, "pending_bytes", value)

    @property
    def staging_bytes(self) -> int:
        """ Pinned host memory for transfers."""
        return ctypes.Structure.__get__(self, "staging_bytes")

    @staging_bytes.setter
    def staging_bytes(self, value: int):
        """ Pinned host memory for transfers."""
        return ctypes.Structure.__set__(self, "staging_bytes", value)

    @property
    def kept_resources(self) -> int:
        return ctypes.Structure.__get__(self, "kept_resources")

    @kept_resources.setter
    def kept_resources(self, value: int):
        return ctypes.Structure.__set__(self, "kept_resources", value)

    @property
    def kept_bytes(self) -> int:
        return ctypes.Structure.__get__(self, "kept_bytes")

    @kept_bytes.setter
    def kept_bytes(self, value: int):
        return ctypes.Structure.__set__(self, "kept_bytes", value)

    @property
    def compilations(self) -> int:
        """ Compilations that no cache could answer."""
        return ctypes.Structure.__get__(self, "compilations")

    @compilations.setter
    def compilations(self, value: int):
        """ Compilations that no cache could answer."""
        return ctypes.Structure.__set__(self, "compilations", value)

    @property
    def scratch_bytes(self) -> int:
        """ Device memory for Mooring's own use, such as workspaces, and modules' variables. Since ABI version 2."""
        return ctypes.Structure.__get__(self, "scratch_bytes")

    @scratch_bytes.setter
    def scratch_bytes(self, value: int):
        """ Device memory for Mooring's own use, such as workspaces, and modules' variables. Since ABI version 2."""
        return ctypes.Structure.__set__(self, "scratch_bytes", value)


class MooringTextureOptions(ctypes.Structure):

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("flags", ctypes.c_uint32),
        ("address_x", ctypes.c_uint32),
        ("address_y", ctypes.c_uint32),
        ("address_z", ctypes.c_uint32),
        ("border_x", ctypes.c_float),
        ("border_y", ctypes.c_float),
        ("border_z", ctypes.c_float),
        ("border_w", ctypes.c_float),
        ("mipmap_bias", ctypes.c_float),
        ("min_level", ctypes.c_float),
        ("max_level", ctypes.c_float),
    ]

    def __init__(self, size: int = None, flags: int = None, address_x: int = None, address_y: int = None, address_z: int = None, border_x: float = None, border_y: float = None, border_z: float = None, border_w: float = None, mipmap_bias: float = None, min_level: float = None, max_level: float = None):
        if size is not None:
            self.size = size
        if flags is not None:
            self.flags = flags
        if address_x is not None:
            self.address_x = address_x
        if address_y is not None:
            self.address_y = address_y
        if address_z is not None:
            self.address_z = address_z
        if border_x is not None:
            self.border_x = border_x
        if border_y is not None:
            self.border_y = border_y
        if border_z is not None:
            self.border_z = border_z
        if border_w is not None:
            self.border_w = border_w
        if mipmap_bias is not None:
            self.mipmap_bias = mipmap_bias
        if min_level is not None:
            self.min_level = min_level
        if max_level is not None:
            self.max_level = max_level

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def flags(self) -> int:
        """ `MOORING_TEXTURE_` flags."""
        return ctypes.Structure.__get__(self, "flags")

    @flags.setter
    def flags(self, value: int):
        """ `MOORING_TEXTURE_` flags."""
        return ctypes.Structure.__set__(self, "flags", value)

    @property
    def address_x(self) -> int:
        """ A `MooringTextureAddress` for each axis."""
        return ctypes.Structure.__get__(self, "address_x")

    @address_x.setter
    def address_x(self, value: int):
        """ A `MooringTextureAddress` for each axis."""
        return ctypes.Structure.__set__(self, "address_x", value)

    @property
    def address_y(self) -> int:
        return ctypes.Structure.__get__(self, "address_y")

    @address_y.setter
    def address_y(self, value: int):
        return ctypes.Structure.__set__(self, "address_y", value)

    @property
    def address_z(self) -> int:
        return ctypes.Structure.__get__(self, "address_z")

    @address_z.setter
    def address_z(self, value: int):
        return ctypes.Structure.__set__(self, "address_z", value)

    @property
    def border_x(self) -> float:
        return ctypes.Structure.__get__(self, "border_x")

    @border_x.setter
    def border_x(self, value: float):
        return ctypes.Structure.__set__(self, "border_x", value)

    @property
    def border_y(self) -> float:
        return ctypes.Structure.__get__(self, "border_y")

    @border_y.setter
    def border_y(self, value: float):
        return ctypes.Structure.__set__(self, "border_y", value)

    @property
    def border_z(self) -> float:
        return ctypes.Structure.__get__(self, "border_z")

    @border_z.setter
    def border_z(self, value: float):
        return ctypes.Structure.__set__(self, "border_z", value)

    @property
    def border_w(self) -> float:
        return ctypes.Structure.__get__(self, "border_w")

    @border_w.setter
    def border_w(self, value: float):
        return ctypes.Structure.__set__(self, "border_w", value)

    @property
    def mipmap_bias(self) -> float:
        return ctypes.Structure.__get__(self, "mipmap_bias")

    @mipmap_bias.setter
    def mipmap_bias(self, value: float):
        return ctypes.Structure.__set__(self, "mipmap_bias", value)

    @property
    def min_level(self) -> float:
        return ctypes.Structure.__get__(self, "min_level")

    @min_level.setter
    def min_level(self, value: float):
        return ctypes.Structure.__set__(self, "min_level", value)

    @property
    def max_level(self) -> float:
        return ctypes.Structure.__get__(self, "max_level")

    @max_level.setter
    def max_level(self, value: float):
        return ctypes.Structure.__set__(self, "max_level", value)


class MooringTextureRegion(ctypes.Structure):
    """ A box of texels in one mipmap level. `z` counts depth, layers or faces."""

    # These fields represent the underlying C data layout
    _fields_ = [
        ("x", ctypes.c_uint32),
        ("y", ctypes.c_uint32),
        ("z", ctypes.c_uint32),
        ("width", ctypes.c_uint32),
        ("height", ctypes.c_uint32),
        ("depth", ctypes.c_uint32),
        ("level", ctypes.c_uint32),
    ]

    def __init__(self, x: int = None, y: int = None, z: int = None, width: int = None, height: int = None, depth: int = None, level: int = None):
        if x is not None:
            self.x = x
        if y is not None:
            self.y = y
        if z is not None:
            self.z = z
        if width is not None:
            self.width = width
        if height is not None:
            self.height = height
        if depth is not None:
            self.depth = depth
        if level is not None:
            self.level = level

    @property
    def x(self) -> int:
        return ctypes.Structure.__get__(self, "x")

    @x.setter
    def x(self, value: int):
        return ctypes.Structure.__set__(self, "x", value)

    @property
    def y(self) -> int:
        return ctypes.Structure.__get__(self, "y")

    @y.setter
    def y(self, value: int):
        return ctypes.Structure.__set__(self, "y", value)

    @property
    def z(self) -> int:
        return ctypes.Structure.__get__(self, "z")

    @z.setter
    def z(self, value: int):
        return ctypes.Structure.__set__(self, "z", value)

    @property
    def width(self) -> int:
        return ctypes.Structure.__get__(self, "width")

    @width.setter
    def width(self, value: int):
        return ctypes.Structure.__set__(self, "width", value)

    @property
    def height(self) -> int:
        return ctypes.Structure.__get__(self, "height")

    @height.setter
    def height(self, value: int):
        return ctypes.Structure.__set__(self, "height", value)

    @property
    def depth(self) -> int:
        return ctypes.Structure.__get__(self, "depth")

    @depth.setter
    def depth(self, value: int):
        return ctypes.Structure.__set__(self, "depth", value)

    @property
    def level(self) -> int:
        return ctypes.Structure.__get__(self, "level")

    @level.setter
    def level(self, value: int):
        return ctypes.Structure.__set__(self, "level", value)


class MooringTextureShape(ctypes.Structure):
    """ Each size is at least 1."""

    # These fields represent the underlying C data layout
    _fields_ = [
        ("kind", ctypes.c_uint32),
        ("width", ctypes.c_uint32),
        ("height", ctypes.c_uint32),
        ("depth", ctypes.c_uint32),
        ("levels", ctypes.c_uint32),
    ]

    def __init__(self, kind: int = None, width: int = None, height: int = None, depth: int = None, levels: int = None):
        if kind is not None:
            self.kind = kind
        if width is not None:
            self.width = width
        if height is not None:
            self.height = height
        if depth is not None:
            self.depth = depth
        if levels is not None:
            self.levels = levels

    @property
    def kind(self) -> int:
        """ A `MooringTextureKind`."""
        return ctypes.Structure.__get__(self, "kind")

    @kind.setter
    def kind(self, value: int):
        """ A `MooringTextureKind`."""
        return ctypes.Structure.__set__(self, "kind", value)

    @property
    def width(self) -> int:
        return ctypes.Structure.__get__(self, "width")

    @width.setter
    def width(self, value: int):
        return ctypes.Structure.__set__(self, "width", value)

    @property
    def height(self) -> int:
        return ctypes.Structure.__get__(self, "height")

    @height.setter
    def height(self, value: int):
        return ctypes.Structure.__set__(self, "height", value)

    @property
    def depth(self) -> int:
        """ A volume's depth, the layers, or six faces for each cube."""
        return ctypes.Structure.__get__(self, "depth")

    @depth.setter
    def depth(self, value: int):
        """ A volume's depth, the layers, or six faces for each cube."""
        return ctypes.Structure.__set__(self, "depth", value)

    @property
    def levels(self) -> int:
        return ctypes.Structure.__get__(self, "levels")

    @levels.setter
    def levels(self, value: int):
        return ctypes.Structure.__set__(self, "levels", value)


class MooringWait(ctypes.Structure):
    """ Bounds a call's wait. After `Pending`, repeat the call with the same struct, or release `operation` to
 give up. Between the two, nothing touches the caller's memory."""

    # These fields represent the underlying C data layout
    _fields_ = [
        ("microseconds", ctypes.c_uint32),
        ("flags", ctypes.c_uint32),
        ("operation", ctypes.c_uint64),
    ]

    def __init__(self, microseconds: int = None, flags: int = None, operation: int = None):
        if microseconds is not None:
            self.microseconds = microseconds
        if flags is not None:
            self.flags = flags
        if operation is not None:
            self.operation = operation

    @property
    def microseconds(self) -> int:
        """ How long this call may wait."""
        return ctypes.Structure.__get__(self, "microseconds")

    @microseconds.setter
    def microseconds(self, value: int):
        """ How long this call may wait."""
        return ctypes.Structure.__set__(self, "microseconds", value)

    @property
    def flags(self) -> int:
        return ctypes.Structure.__get__(self, "flags")

    @flags.setter
    def flags(self, value: int):
        return ctypes.Structure.__set__(self, "flags", value)

    @property
    def operation(self) -> int:
        """ Zero at first, and again once the call has ended. In between it may hold an id."""
        return ctypes.Structure.__get__(self, "operation")

    @operation.setter
    def operation(self, value: int):
        """ Zero at first, and again once the call has ended. In between it may hold an id."""
        return ctypes.Structure.__set__(self, "operation", value)


class MooringArgument(ctypes.Structure):

    # These fields represent the underlying C data layout
    _fields_ = [
        ("value", ctypes.c_uint64),
        ("offset", ctypes.c_uint64),
        ("element", MooringElement),
        ("kind", ctypes.c_uint32),
    ]

    def __init__(self, value: int = None, offset: int = None, element: MooringElement = None, kind: int = None):
        if value is not None:
            self.value = value
        if offset is not None:
            self.offset = offset
        if element is not None:
            self.element = element
        if kind is not None:
            self.kind = kind

    @property
    def value(self) -> int:
        return ctypes.Structure.__get__(self, "value")

    @value.setter
    def value(self, value: int):
        return ctypes.Structure.__set__(self, "value", value)

    @property
    def offset(self) -> int:
        return ctypes.Structure.__get__(self, "offset")

    @offset.setter
    def offset(self, value: int):
        return ctypes.Structure.__set__(self, "offset", value)

    @property
    def element(self) -> MooringElement:
        return ctypes.Structure.__get__(self, "element")

    @element.setter
    def element(self, value: MooringElement):
        return ctypes.Structure.__set__(self, "element", value)

    @property
    def kind(self) -> int:
        """ A `MooringArgumentKind`."""
        return ctypes.Structure.__get__(self, "kind")

    @kind.setter
    def kind(self, value: int):
        """ A `MooringArgumentKind`."""
        return ctypes.Structure.__set__(self, "kind", value)


class MooringBlasCall(ctypes.Structure):

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("routine", ctypes.c_uint32),
        ("flags", ctypes.c_uint32),
        ("reserved", ctypes.c_uint32),
        ("alpha", ctypes.c_double),
        ("alpha_imaginary", ctypes.c_double),
        ("beta", ctypes.c_double),
        ("beta_imaginary", ctypes.c_double),
        ("a", MooringMatrix),
        ("b", MooringMatrix),
        ("c", MooringMatrix),
        ("status", MooringMatrix),
    ]

    def __init__(self, size: int = None, routine: int = None, flags: int = None, reserved: int = None, alpha: float = None, alpha_imaginary: float = None, beta: float = None, beta_imaginary: float = None, a: MooringMatrix = None, b: MooringMatrix = None, c: MooringMatrix = None, status: MooringMatrix = None):
        if size is not None:
            self.size = size
        if routine is not None:
            self.routine = routine
        if flags is not None:
            self.flags = flags
        if reserved is not None:
            self.reserved = reserved
        if alpha is not None:
            self.alpha = alpha
        if alpha_imaginary is not None:
            self.alpha_imaginary = alpha_imaginary
        if beta is not None:
            self.beta = beta
        if beta_imaginary is not None:
            self.beta_imaginary = beta_imaginary
        if a is not None:
            self.a = a
        if b is not None:
            self.b = b
        if c is not None:
            self.c = c
        if status is not None:
            self.status = status

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def routine(self) -> int:
        """ A `MooringBlasRoutine`."""
        return ctypes.Structure.__get__(self, "routine")

    @routine.setter
    def routine(self, value: int):
        """ A `MooringBlasRoutine`."""
        return ctypes.Structure.__set__(self, "routine", value)

    @property
    def flags(self) -> int:
        return ctypes.Structure.__get__(self, "flags")

    @flags.setter
    def flags(self, value: int):
        return ctypes.Structure.__set__(self, "flags", value)

    @property
    def reserved(self) -> int:
        """ Zero."""
        return ctypes.Structure.__get__(self, "reserved")

    @reserved.setter
    def reserved(self, value: int):
        """ Zero."""
        return ctypes.Structure.__set__(self, "reserved", value)

    @property
    def alpha(self) -> float:
        return ctypes.Structure.__get__(self, "alpha")

    @alpha.setter
    def alpha(self, value: float):
        return ctypes.Structure.__set__(self, "alpha", value)

    @property
    def alpha_imaginary(self) -> float:
        return ctypes.Structure.__get__(self, "alpha_imaginary")

    @alpha_imaginary.setter
    def alpha_imaginary(self, value: float):
        return ctypes.Structure.__set__(self, "alpha_imaginary", value)

    @property
    def beta(self) -> float:
        return ctypes.Structure.__get__(self, "beta")

    @beta.setter
    def beta(self, value: float):
        return ctypes.Structure.__set__(self, "beta", value)

    @property
    def beta_imaginary(self) -> float:
        return ctypes.Structure.__get__(self, "beta_imaginary")

    @beta_imaginary.setter
    def beta_imaginary(self, value: float):
        return ctypes.Structure.__set__(self, "beta_imaginary", value)

    @property
    def a(self) -> MooringMatrix:
        return ctypes.Structure.__get__(self, "a")

    @a.setter
    def a(self, value: MooringMatrix):
        return ctypes.Structure.__set__(self, "a", value)

    @property
    def b(self) -> MooringMatrix:
        return ctypes.Structure.__get__(self, "b")

    @b.setter
    def b(self, value: MooringMatrix):
        return ctypes.Structure.__set__(self, "b", value)

    @property
    def c(self) -> MooringMatrix:
        return ctypes.Structure.__get__(self, "c")

    @c.setter
    def c(self, value: MooringMatrix):
        return ctypes.Structure.__set__(self, "c", value)

    @property
    def status(self) -> MooringMatrix:
        return ctypes.Structure.__get__(self, "status")

    @status.setter
    def status(self, value: MooringMatrix):
        return ctypes.Structure.__set__(self, "status", value)


class MooringBufferInfo(ctypes.Structure):

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("element", MooringElement),
        ("length", ctypes.c_uint64),
        ("address", ctypes.c_uint64),
        ("is_read_only", ctypes.c_uint64),
    ]

    def __init__(self, size: int = None, element: MooringElement = None, length: int = None, address: int = None, is_read_only: int = None):
        if size is not None:
            self.size = size
        if element is not None:
            self.element = element
        if length is not None:
            self.length = length
        if address is not None:
            self.address = address
        if is_read_only is not None:
            self.is_read_only = is_read_only

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def element(self) -> MooringElement:
        return ctypes.Structure.__get__(self, "element")

    @element.setter
    def element(self, value: MooringElement):
        return ctypes.Structure.__set__(self, "element", value)

    @property
    def length(self) -> int:
        """ In elements."""
        return ctypes.Structure.__get__(self, "length")

    @length.setter
    def length(self, value: int):
        """ In elements."""
        return ctypes.Structure.__set__(self, "length", value)

    @property
    def address(self) -> int:
        """ For storing in a struct or a constant. A launch that reaches it that way must name the buffer too."""
        return ctypes.Structure.__get__(self, "address")

    @address.setter
    def address(self, value: int):
        """ For storing in a struct or a constant. A launch that reaches it that way must name the buffer too."""
        return ctypes.Structure.__set__(self, "address", value)

    @property
    def is_read_only(self) -> int:
        """ 1 if it was made by `mooring_buffer_to_read_only`."""
        return ctypes.Structure.__get__(self, "is_read_only")

    @is_read_only.setter
    def is_read_only(self, value: int):
        """ 1 if it was made by `mooring_buffer_to_read_only`."""
        return ctypes.Structure.__set__(self, "is_read_only", value)


class MooringDeviceInfo(ctypes.Structure):

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("device", ctypes.c_uint32),
        ("name", ctypes.POINTER(ctypes.c_char)),
        ("total_bytes", ctypes.c_uint64),
        ("compute", ctypes.c_uint32),
        ("driver_version", ctypes.c_uint32),
        ("multiprocessors", ctypes.c_uint32),
        ("shared_bytes", ctypes.c_uint32),
    ]

    def __init__(self, size: int = None, device: int = None, name: ctypes.POINTER(ctypes.c_char) = None, total_bytes: int = None, compute: int = None, driver_version: int = None, multiprocessors: int = None, shared_bytes: int = None):
        if size is not None:
            self.size = size
        if device is not None:
            self.device = device
        if name is not None:
            self.name = name
        if total_bytes is not None:
            self.total_bytes = total_bytes
        if compute is not None:
            self.compute = compute
        if driver_version is not None:
            self.driver_version = driver_version
        if multiprocessors is not None:
            self.multiprocessors = multiprocessors
        if shared_bytes is not None:
            self.shared_bytes = shared_bytes

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def device(self) -> int:
        """ Never `MOORING_DEVICE_DEFAULT`: the device that it stands for."""
        return ctypes.Structure.__get__(self, "device")

    @device.setter
    def device(self, value: int):
        """ Never `MOORING_DEVICE_DEFAULT`: the device that it stands for."""
        return ctypes.Structure.__set__(self, "device", value)

    @property
    def name(self) -> ctypes.POINTER(ctypes.c_char):
        return ctypes.Structure.__get__(self, "name")

    @name.setter
    def name(self, value: ctypes.POINTER(ctypes.c_char)):
        return ctypes.Structure.__set__(self, "name", value)

    @property
    def total_bytes(self) -> int:
        return ctypes.Structure.__get__(self, "total_bytes")

    @total_bytes.setter
    def total_bytes(self, value: int):
        return ctypes.Structure.__set__(self, "total_bytes", value)

    @property
    def compute(self) -> int:
        """ Compute capability, as 10 * major + minor."""
        return ctypes.Structure.__get__(self, "compute")

    @compute.setter
    def compute(self, value: int):
        """ Compute capability, as 10 * major + minor."""
        return ctypes.Structure.__set__(self, "compute", value)

    @property
    def driver_version(self) -> int:
        """ The driver's CUDA version, as 1000 * major + 10 * minor."""
        return ctypes.Structure.__get__(self, "driver_version")

    @driver_version.setter
    def driver_version(self, value: int):
        """ The driver's CUDA version, as 1000 * major + 10 * minor."""
        return ctypes.Structure.__set__(self, "driver_version", value)

    @property
    def multiprocessors(self) -> int:
        return ctypes.Structure.__get__(self, "multiprocessors")

    @multiprocessors.setter
    def multiprocessors(self, value: int):
        return ctypes.Structure.__set__(self, "multiprocessors", value)

    @property
    def shared_bytes(self) -> int:
        """ The most shared memory that a block can have."""
        return ctypes.Structure.__get__(self, "shared_bytes")

    @shared_bytes.setter
    def shared_bytes(self, value: int):
        """ The most shared memory that a block can have."""
        return ctypes.Structure.__set__(self, "shared_bytes", value)


class MooringDiagnostic(ctypes.Structure):
    """ One message from the compiler."""

    # These fields represent the underlying C data layout
    _fields_ = [
        ("severity", ctypes.c_uint32),
        ("line", ctypes.c_uint32),
        ("file", ctypes.POINTER(ctypes.c_char)),
        ("message", ctypes.POINTER(ctypes.c_char)),
    ]

    def __init__(self, severity: int = None, line: int = None, file: ctypes.POINTER(ctypes.c_char) = None, message: ctypes.POINTER(ctypes.c_char) = None):
        if severity is not None:
            self.severity = severity
        if line is not None:
            self.line = line
        if file is not None:
            self.file = file
        if message is not None:
            self.message = message

    @property
    def severity(self) -> int:
        """ 0 for a remark, 1 for a warning, 2 for an error."""
        return ctypes.Structure.__get__(self, "severity")

    @severity.setter
    def severity(self, value: int):
        """ 0 for a remark, 1 for a warning, 2 for an error."""
        return ctypes.Structure.__set__(self, "severity", value)

    @property
    def line(self) -> int:
        """ From 1, or 0 for a message with no place."""
        return ctypes.Structure.__get__(self, "line")

    @line.setter
    def line(self, value: int):
        """ From 1, or 0 for a message with no place."""
        return ctypes.Structure.__set__(self, "line", value)

    @property
    def file(self) -> ctypes.POINTER(ctypes.c_char):
        return ctypes.Structure.__get__(self, "file")

    @file.setter
    def file(self, value: ctypes.POINTER(ctypes.c_char)):
        return ctypes.Structure.__set__(self, "file", value)

    @property
    def message(self) -> ctypes.POINTER(ctypes.c_char):
        return ctypes.Structure.__get__(self, "message")

    @message.setter
    def message(self, value: ctypes.POINTER(ctypes.c_char)):
        return ctypes.Structure.__set__(self, "message", value)


class MooringFault(ctypes.Structure):
    """ What is known of a `DeviceFaulted` failure."""

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("recovered", ctypes.c_uint32),
        ("kernel", ctypes.POINTER(ctypes.c_char)),
        ("file", ctypes.POINTER(ctypes.c_char)),
        ("line", ctypes.c_uint32),
        ("timed_out", ctypes.c_uint32),
    ]

    def __init__(self, size: int = None, recovered: int = None, kernel: ctypes.POINTER(ctypes.c_char) = None, file: ctypes.POINTER(ctypes.c_char) = None, line: int = None, timed_out: int = None):
        if size is not None:
            self.size = size
        if recovered is not None:
            self.recovered = recovered
        if kernel is not None:
            self.kernel = kernel
        if file is not None:
            self.file = file
        if line is not None:
            self.line = line
        if timed_out is not None:
            self.timed_out = timed_out

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def recovered(self) -> int:
        """ Non-zero if a new worker takes over, so that only unfinished work is lost."""
        return ctypes.Structure.__get__(self, "recovered")

    @recovered.setter
    def recovered(self, value: int):
        """ Non-zero if a new worker takes over, so that only unfinished work is lost."""
        return ctypes.Structure.__set__(self, "recovered", value)

    @property
    def kernel(self) -> ctypes.POINTER(ctypes.c_char):
        """ The kernel and the source file, or empty text."""
        return ctypes.Structure.__get__(self, "kernel")

    @kernel.setter
    def kernel(self, value: ctypes.POINTER(ctypes.c_char)):
        """ The kernel and the source file, or empty text."""
        return ctypes.Structure.__set__(self, "kernel", value)

    @property
    def file(self) -> ctypes.POINTER(ctypes.c_char):
        return ctypes.Structure.__get__(self, "file")

    @file.setter
    def file(self, value: ctypes.POINTER(ctypes.c_char)):
        return ctypes.Structure.__set__(self, "file", value)

    @property
    def line(self) -> int:
        """ From 1, or 0."""
        return ctypes.Structure.__get__(self, "line")

    @line.setter
    def line(self, value: int):
        """ From 1, or 0."""
        return ctypes.Structure.__set__(self, "line", value)

    @property
    def timed_out(self) -> int:
        """ Non-zero if the worker was ended, or an emulated kernel stopped, for running past its time limit."""
        return ctypes.Structure.__get__(self, "timed_out")

    @timed_out.setter
    def timed_out(self, value: int):
        """ Non-zero if the worker was ended, or an emulated kernel stopped, for running past its time limit."""
        return ctypes.Structure.__set__(self, "timed_out", value)


class MooringFaultSite(ctypes.Structure):
    """ A thread at a line."""

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("line", ctypes.c_uint32),
        ("kernel", ctypes.POINTER(ctypes.c_char)),
        ("file", ctypes.POINTER(ctypes.c_char)),
        ("text", ctypes.POINTER(ctypes.c_char)),
        ("block_x", ctypes.c_uint32),
        ("block_y", ctypes.c_uint32),
        ("block_z", ctypes.c_uint32),
        ("thread_x", ctypes.c_uint32),
        ("thread_y", ctypes.c_uint32),
        ("thread_z", ctypes.c_uint32),
    ]

    def __init__(self, size: int = None, line: int = None, kernel: ctypes.POINTER(ctypes.c_char) = None, file: ctypes.POINTER(ctypes.c_char) = None, text: ctypes.POINTER(ctypes.c_char) = None, block_x: int = None, block_y: int = None, block_z: int = None, thread_x: int = None, thread_y: int = None, thread_z: int = None):
        if size is not None:
            self.size = size
        if line is not None:
            self.line = line
        if kernel is not None:
            self.kernel = kernel
        if file is not None:
            self.file = file
        if text is not None:
            self.text = text
        if block_x is not None:
            self.block_x = block_x
        if block_y is not None:
            self.block_y = block_y
        if block_z is not None:
            self.block_z = block_z
        if thread_x is not None:
            self.thread_x = thread_x
        if thread_y is not None:
            self.thread_y = thread_y
        if thread_z is not None:
            self.thread_z = thread_z

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def line(self) -> int:
        """ From 1, or 0 without line information."""
        return ctypes.Structure.__get__(self, "line")

    @line.setter
    def line(self, value: int):
        """ From 1, or 0 without line information."""
        return ctypes.Structure.__set__(self, "line", value)

    @property
    def kernel(self) -> ctypes.POINTER(ctypes.c_char):
        return ctypes.Structure.__get__(self, "kernel")

    @kernel.setter
    def kernel(self, value: ctypes.POINTER(ctypes.c_char)):
        return ctypes.Structure.__set__(self, "kernel", value)

    @property
    def file(self) -> ctypes.POINTER(ctypes.c_char):
        """ The source file and the line's text, or empty text."""
        return ctypes.Structure.__get__(self, "file")

    @file.setter
    def file(self, value: ctypes.POINTER(ctypes.c_char)):
        """ The source file and the line's text, or empty text."""
        return ctypes.Structure.__set__(self, "file", value)

    @property
    def text(self) -> ctypes.POINTER(ctypes.c_char):
        return ctypes.Structure.__get__(self, "text")

    @text.setter
    def text(self, value: ctypes.POINTER(ctypes.c_char)):
        return ctypes.Structure.__set__(self, "text", value)

    @property
    def block_x(self) -> int:
        return ctypes.Structure.__get__(self, "block_x")

    @block_x.setter
    def block_x(self, value: int):
        return ctypes.Structure.__set__(self, "block_x", value)

    @property
    def block_y(self) -> int:
        return ctypes.Structure.__get__(self, "block_y")

    @block_y.setter
    def block_y(self, value: int):
        return ctypes.Structure.__set__(self, "block_y", value)

    @property
    def block_z(self) -> int:
        return ctypes.Structure.__get__(self, "block_z")

    @block_z.setter
    def block_z(self, value: int):
        return ctypes.Structure.__set__(self, "block_z", value)

    @property
    def thread_x(self) -> int:
        return ctypes.Structure.__get__(self, "thread_x")

    @thread_x.setter
    def thread_x(self, value: int):
        return ctypes.Structure.__set__(self, "thread_x", value)

    @property
    def thread_y(self) -> int:
        return ctypes.Structure.__get__(self, "thread_y")

    @thread_y.setter
    def thread_y(self, value: int):
        return ctypes.Structure.__set__(self, "thread_y", value)

    @property
    def thread_z(self) -> int:
        return ctypes.Structure.__get__(self, "thread_z")

    @thread_z.setter
    def thread_z(self, value: int):
        return ctypes.Structure.__set__(self, "thread_z", value)


class MooringField(ctypes.Structure):

    # These fields represent the underlying C data layout
    _fields_ = [
        ("name", ctypes.POINTER(ctypes.c_char)),
        ("element", MooringElement),
        ("offset", ctypes.c_uint32),
        ("length", ctypes.c_uint32),
        ("flags", ctypes.c_uint32),
        ("reserved", ctypes.c_uint32),
    ]

    def __init__(self, name: ctypes.POINTER(ctypes.c_char) = None, element: MooringElement = None, offset: int = None, length: int = None, flags: int = None, reserved: int = None):
        if name is not None:
            self.name = name
        if element is not None:
            self.element = element
        if offset is not None:
            self.offset = offset
        if length is not None:
            self.length = length
        if flags is not None:
            self.flags = flags
        if reserved is not None:
            self.reserved = reserved

    @property
    def name(self) -> ctypes.POINTER(ctypes.c_char):
        return ctypes.Structure.__get__(self, "name")

    @name.setter
    def name(self, value: ctypes.POINTER(ctypes.c_char)):
        return ctypes.Structure.__set__(self, "name", value)

    @property
    def element(self) -> MooringElement:
        """ A number, a vector, a struct that has been described, or opaque bytes."""
        return ctypes.Structure.__get__(self, "element")

    @element.setter
    def element(self, value: MooringElement):
        """ A number, a vector, a struct that has been described, or opaque bytes."""
        return ctypes.Structure.__set__(self, "element", value)

    @property
    def offset(self) -> int:
        """ In bytes."""
        return ctypes.Structure.__get__(self, "offset")

    @offset.setter
    def offset(self, value: int):
        """ In bytes."""
        return ctypes.Structure.__set__(self, "offset", value)

    @property
    def length(self) -> int:
        """ An array's elements, or 0 for a field that is no array."""
        return ctypes.Structure.__get__(self, "length")

    @length.setter
    def length(self, value: int):
        """ An array's elements, or 0 for a field that is no array."""
        return ctypes.Structure.__set__(self, "length", value)

    @property
    def flags(self) -> int:
        return ctypes.Structure.__get__(self, "flags")

    @flags.setter
    def flags(self, value: int):
        return ctypes.Structure.__set__(self, "flags", value)

    @property
    def reserved(self) -> int:
        """ Must be 0."""
        return ctypes.Structure.__get__(self, "reserved")

    @reserved.setter
    def reserved(self, value: int):
        """ Must be 0."""
        return ctypes.Structure.__set__(self, "reserved", value)


class MooringFinding(ctypes.Structure):

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("kind", ctypes.c_uint32),
        ("variable", ctypes.POINTER(ctypes.c_char)),
        ("index", ctypes.c_int64),
        ("sites", ctypes.c_uint32),
        ("other_sites", ctypes.c_uint32),
    ]

    def __init__(self, size: int = None, kind: int = None, variable: ctypes.POINTER(ctypes.c_char) = None, index: int = None, sites: int = None, other_sites: int = None):
        if size is not None:
            self.size = size
        if kind is not None:
            self.kind = kind
        if variable is not None:
            self.variable = variable
        if index is not None:
            self.index = index
        if sites is not None:
            self.sites = sites
        if other_sites is not None:
            self.other_sites = other_sites

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def kind(self) -> int:
        """ A `MooringFindingKind`."""
        return ctypes.Structure.__get__(self, "kind")

    @kind.setter
    def kind(self, value: int):
        """ A `MooringFindingKind`."""
        return ctypes.Structure.__set__(self, "kind", value)

    @property
    def variable(self) -> ctypes.POINTER(ctypes.c_char):
        """ The parameter or variable that was accessed, or empty text, and which of its elements."""
        return ctypes.Structure.__get__(self, "variable")

    @variable.setter
    def variable(self, value: ctypes.POINTER(ctypes.c_char)):
        """ The parameter or variable that was accessed, or empty text, and which of its elements."""
        return ctypes.Structure.__set__(self, "variable", value)

    @property
    def index(self) -> int:
        return ctypes.Structure.__get__(self, "index")

    @index.setter
    def index(self, value: int):
        return ctypes.Structure.__set__(self, "index", value)

    @property
    def sites(self) -> int:
        """ How many sites the faulting thread has: its line, then each call that led there. 0 for an unknown kind."""
        return ctypes.Structure.__get__(self, "sites")

    @sites.setter
    def sites(self, value: int):
        """ How many sites the faulting thread has: its line, then each call that led there. 0 for an unknown kind."""
        return ctypes.Structure.__set__(self, "sites", value)

    @property
    def other_sites(self) -> int:
        """ The same for the other thread of a race or of a mismatched barrier, or 0."""
        return ctypes.Structure.__get__(self, "other_sites")

    @other_sites.setter
    def other_sites(self, value: int):
        """ The same for the other thread of a race or of a mismatched barrier, or 0."""
        return ctypes.Structure.__set__(self, "other_sites", value)


class MooringInstanceOptions(ctypes.Structure):

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("private_context", ctypes.c_uint32),
        ("memory_limit", ctypes.c_uint64),
        ("worker", ctypes.c_uint32),
        ("worker_time_limit_ms", ctypes.c_uint32),
        ("worker_name", ctypes.POINTER(ctypes.c_char)),
        ("heap_bytes", ctypes.c_uint64),
        ("stack_bytes", ctypes.c_uint64),
        ("printf_bytes", ctypes.c_uint64),
    ]

    def __init__(self, size: int = None, private_context: int = None, memory_limit: int = None, worker: int = None, worker_time_limit_ms: int = None, worker_name: ctypes.POINTER(ctypes.c_char) = None, heap_bytes: int = None, stack_bytes: int = None, printf_bytes: int = None):
        if size is not None:
            self.size = size
        if private_context is not None:
            self.private_context = private_context
        if memory_limit is not None:
            self.memory_limit = memory_limit
        if worker is not None:
            self.worker = worker
        if worker_time_limit_ms is not None:
            self.worker_time_limit_ms = worker_time_limit_ms
        if worker_name is not None:
            self.worker_name = worker_name
        if heap_bytes is not None:
            self.heap_bytes = heap_bytes
        if stack_bytes is not None:
            self.stack_bytes = stack_bytes
        if printf_bytes is not None:
            self.printf_bytes = printf_bytes

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def private_context(self) -> int:
        """ Non-zero for Mooring's own context, which other libraries neither share nor can reset."""
        return ctypes.Structure.__get__(self, "private_context")

    @private_context.setter
    def private_context(self, value: int):
        """ Non-zero for Mooring's own context, which other libraries neither share nor can reset."""
        return ctypes.Structure.__set__(self, "private_context", value)

    @property
    def memory_limit(self) -> int:
        """ The most device memory for the instance's buffers and textures, or 0 for no limit."""
        return ctypes.Structure.__get__(self, "memory_limit")

    @memory_limit.setter
    def memory_limit(self, value: int):
        """ The most device memory for the instance's buffers and textures, or 0 for no limit."""
        return ctypes.Structure.__set__(self, "memory_limit", value)

    @property
    def worker(self) -> int:
        """ 0 to work in this process, or else `MOORING_WORKER` and perhaps `MOORING_WORKER_STANDBY`."""
        return ctypes.Structure.__get__(self, "worker")

    @worker.setter
    def worker(self, value: int):
        """ 0 to work in this process, or else `MOORING_WORKER` and perhaps `MOORING_WORKER_STANDBY`."""
        return ctypes.Structure.__set__(self, "worker", value)

    @property
    def worker_time_limit_ms(self) -> int:
        """ The longest that one launch, copy or library call may run in the worker, or 0 for no limit."""
        return ctypes.Structure.__get__(self, "worker_time_limit_ms")

    @worker_time_limit_ms.setter
    def worker_time_limit_ms(self, value: int):
        """ The longest that one launch, copy or library call may run in the worker, or 0 for no limit."""
        return ctypes.Structure.__set__(self, "worker_time_limit_ms", value)

    @property
    def worker_name(self) -> ctypes.POINTER(ctypes.c_char):
        """ Instances with the same name and device share a worker. Null gives the instance its own."""
        return ctypes.Structure.__get__(self, "worker_name")

    @worker_name.setter
    def worker_name(self, value: ctypes.POINTER(ctypes.c_char)):
        """ Instances with the same name and device share a worker. Null gives the instance its own."""
        return ctypes.Structure.__set__(self, "worker_name", value)

    @property
    def heap_bytes(self) -> int:
        """ The least that `malloc` in kernels is to draw on, or 0 for what the context has."""
        return ctypes.Structure.__get__(self, "heap_bytes")

    @heap_bytes.setter
    def heap_bytes(self, value: int):
        """ The least that `malloc` in kernels is to draw on, or 0 for what the context has."""
        return ctypes.Structure.__set__(self, "heap_bytes", value)

    @property
    def stack_bytes(self) -> int:
        """ The least stack for each thread, or 0."""
        return ctypes.Structure.__get__(self, "stack_bytes")

    @stack_bytes.setter
    def stack_bytes(self, value: int):
        """ The least stack for each thread, or 0."""
        return ctypes.Structure.__set__(self, "stack_bytes", value)

    @property
    def printf_bytes(self) -> int:
        """ The least room for the output of `printf` between two waits, or 0."""
        return ctypes.Structure.__get__(self, "printf_bytes")

    @printf_bytes.setter
    def printf_bytes(self, value: int):
        """ The least room for the output of `printf` between two waits, or 0."""
        return ctypes.Structure.__set__(self, "printf_bytes", value)


class MooringKeptInfo(ctypes.Structure):

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("is_texture", ctypes.c_uint32),
        ("name", ctypes.POINTER(ctypes.c_char)),
        ("version", ctypes.POINTER(ctypes.c_char)),
        ("element", MooringElement),
        ("bytes", ctypes.c_uint64),
    ]

    def __init__(self, size: int = None, is_texture: int = None, name: ctypes.POINTER(ctypes.c_char) = None, version: ctypes.POINTER(ctypes.c_char) = None, element: MooringElement = None, bytes: int = None):
        if size is not None:
            self.size = size
        if is_texture is not None:
            self.is_texture = is_texture
        if name is not None:
            self.name = name
        if version is not None:
            self.version = version
        if element is not None:
            self.element = element
        if bytes is not None:
            self.bytes = bytes

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def is_texture(self) -> int:
        return ctypes.Structure.__get__(self, "is_texture")

    @is_texture.setter
    def is_texture(self, value: int):
        return ctypes.Structure.__set__(self, "is_texture", value)

    @property
    def name(self) -> ctypes.POINTER(ctypes.c_char):
        """ Null past the end of the list."""
        return ctypes.Structure.__get__(self, "name")

    @name.setter
    def name(self, value: ctypes.POINTER(ctypes.c_char)):
        """ Null past the end of the list."""
        return ctypes.Structure.__set__(self, "name", value)

    @property
    def version(self) -> ctypes.POINTER(ctypes.c_char):
        return ctypes.Structure.__get__(self, "version")

    @version.setter
    def version(self, value: ctypes.POINTER(ctypes.c_char)):
        return ctypes.Structure.__set__(self, "version", value)

    @property
    def element(self) -> MooringElement:
        return ctypes.Structure.__get__(self, "element")

    @element.setter
    def element(self, value: MooringElement):
        return ctypes.Structure.__set__(self, "element", value)

    @property
    def bytes(self) -> int:
        return ctypes.Structure.__get__(self, "bytes")

    @bytes.setter
    def bytes(self, value: int):
        return ctypes.Structure.__set__(self, "bytes", value)


class MooringKernelInfo(ctypes.Structure):

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("parameter_count", ctypes.c_uint32),
        ("name", ctypes.POINTER(ctypes.c_char)),
        ("most_threads", ctypes.c_uint32),
        ("static_shared_bytes", ctypes.c_uint32),
        ("registers", ctypes.c_uint32),
        ("is_cooperative", ctypes.c_uint32),
    ]

    def __init__(self, size: int = None, parameter_count: int = None, name: ctypes.POINTER(ctypes.c_char) = None, most_threads: int = None, static_shared_bytes: int = None, registers: int = None, is_cooperative: int = None):
        if size is not None:
            self.size = size
        if parameter_count is not None:
            self.parameter_count = parameter_count
        if name is not None:
            self.name = name
        if most_threads is not None:
            self.most_threads = most_threads
        if static_shared_bytes is not None:
            self.static_shared_bytes = static_shared_bytes
        if registers is not None:
            self.registers = registers
        if is_cooperative is not None:
            self.is_cooperative = is_cooperative

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def parameter_count(self) -> int:
        return ctypes.Structure.__get__(self, "parameter_count")

    @parameter_count.setter
    def parameter_count(self, value: int):
        return ctypes.Structure.__set__(self, "parameter_count", value)

    @property
    def name(self) -> ctypes.POINTER(ctypes.c_char):
        """ As in the source, with namespaces and template arguments."""
        return ctypes.Structure.__get__(self, "name")

    @name.setter
    def name(self, value: ctypes.POINTER(ctypes.c_char)):
        """ As in the source, with namespaces and template arguments."""
        return ctypes.Structure.__set__(self, "name", value)

    @property
    def most_threads(self) -> int:
        """ The most threads in a block."""
        return ctypes.Structure.__get__(self, "most_threads")

    @most_threads.setter
    def most_threads(self, value: int):
        """ The most threads in a block."""
        return ctypes.Structure.__set__(self, "most_threads", value)

    @property
    def static_shared_bytes(self) -> int:
        return ctypes.Structure.__get__(self, "static_shared_bytes")

    @static_shared_bytes.setter
    def static_shared_bytes(self, value: int):
        return ctypes.Structure.__set__(self, "static_shared_bytes", value)

    @property
    def registers(self) -> int:
        """ Of each thread."""
        return ctypes.Structure.__get__(self, "registers")

    @registers.setter
    def registers(self, value: int):
        """ Of each thread."""
        return ctypes.Structure.__set__(self, "registers", value)

    @property
    def is_cooperative(self) -> int:
        """ Non-zero if it may synchronise its grid, so that each of its launches is cooperative."""
        return ctypes.Structure.__get__(self, "is_cooperative")

    @is_cooperative.setter
    def is_cooperative(self, value: int):
        """ Non-zero if it may synchronise its grid, so that each of its launches is cooperative."""
        return ctypes.Structure.__set__(self, "is_cooperative", value)


class MooringPair(ctypes.Structure):
    """ A name and its text: a header, or a define."""

    # These fields represent the underlying C data layout
    _fields_ = [
        ("name", ctypes.POINTER(ctypes.c_char)),
        ("value", ctypes.POINTER(ctypes.c_char)),
    ]

    def __init__(self, name: ctypes.POINTER(ctypes.c_char) = None, value: ctypes.POINTER(ctypes.c_char) = None):
        if name is not None:
            self.name = name
        if value is not None:
            self.value = value

    @property
    def name(self) -> ctypes.POINTER(ctypes.c_char):
        return ctypes.Structure.__get__(self, "name")

    @name.setter
    def name(self, value: ctypes.POINTER(ctypes.c_char)):
        return ctypes.Structure.__set__(self, "name", value)

    @property
    def value(self) -> ctypes.POINTER(ctypes.c_char):
        return ctypes.Structure.__get__(self, "value")

    @value.setter
    def value(self, value: ctypes.POINTER(ctypes.c_char)):
        return ctypes.Structure.__set__(self, "value", value)


class MooringSolverCall(ctypes.Structure):

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("routine", ctypes.c_uint32),
        ("flags", ctypes.c_uint32),
        ("reserved", ctypes.c_uint32),
        ("a", MooringMatrix),
        ("b", MooringMatrix),
        ("c", MooringMatrix),
        ("d", MooringMatrix),
    ]

    def __init__(self, size: int = None, routine: int = None, flags: int = None, reserved: int = None, a: MooringMatrix = None, b: MooringMatrix = None, c: MooringMatrix = None, d: MooringMatrix = None):
        if size is not None:
            self.size = size
        if routine is not None:
            self.routine = routine
        if flags is not None:
            self.flags = flags
        if reserved is not None:
            self.reserved = reserved
        if a is not None:
            self.a = a
        if b is not None:
            self.b = b
        if c is not None:
            self.c = c
        if d is not None:
            self.d = d

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def routine(self) -> int:
        """ A `MooringSolverRoutine`."""
        return ctypes.Structure.__get__(self, "routine")

    @routine.setter
    def routine(self, value: int):
        """ A `MooringSolverRoutine`."""
        return ctypes.Structure.__set__(self, "routine", value)

    @property
    def flags(self) -> int:
        """ Zero or `MOORING_BLAS_UPPER`."""
        return ctypes.Structure.__get__(self, "flags")

    @flags.setter
    def flags(self, value: int):
        """ Zero or `MOORING_BLAS_UPPER`."""
        return ctypes.Structure.__set__(self, "flags", value)

    @property
    def reserved(self) -> int:
        """ Zero."""
        return ctypes.Structure.__get__(self, "reserved")

    @reserved.setter
    def reserved(self, value: int):
        """ Zero."""
        return ctypes.Structure.__set__(self, "reserved", value)

    @property
    def a(self) -> MooringMatrix:
        return ctypes.Structure.__get__(self, "a")

    @a.setter
    def a(self, value: MooringMatrix):
        return ctypes.Structure.__set__(self, "a", value)

    @property
    def b(self) -> MooringMatrix:
        return ctypes.Structure.__get__(self, "b")

    @b.setter
    def b(self, value: MooringMatrix):
        return ctypes.Structure.__set__(self, "b", value)

    @property
    def c(self) -> MooringMatrix:
        return ctypes.Structure.__get__(self, "c")

    @c.setter
    def c(self, value: MooringMatrix):
        return ctypes.Structure.__set__(self, "c", value)

    @property
    def d(self) -> MooringMatrix:
        return ctypes.Structure.__get__(self, "d")

    @d.setter
    def d(self, value: MooringMatrix):
        return ctypes.Structure.__set__(self, "d", value)


class MooringStridedView(ctypes.Structure):
    """ One end of a strided copy: rows of pixels in host memory, a pinned buffer or a buffer, or a box in a texture."""

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("width", ctypes.c_uint32),
        ("height", ctypes.c_uint32),
        ("depth", ctypes.c_uint32),
        ("pixel", MooringElement),
        ("memory", ctypes.c_uint64),
        ("host", ctypes.c_void_p),
        ("host_bytes", ctypes.c_uint64),
        ("offset", ctypes.c_uint64),
        ("row_pitch_bytes", ctypes.c_int64),
        ("slice_pitch_bytes", ctypes.c_int64),
        ("x", ctypes.c_uint32),
        ("y", ctypes.c_uint32),
        ("z", ctypes.c_uint32),
        ("level", ctypes.c_uint32),
    ]

    def __init__(self, size: int = None, width: int = None, height: int = None, depth: int = None, pixel: MooringElement = None, memory: int = None, host: ctypes.c_void_p = None, host_bytes: int = None, offset: int = None, row_pitch_bytes: int = None, slice_pitch_bytes: int = None, x: int = None, y: int = None, z: int = None, level: int = None):
        if size is not None:
            self.size = size
        if width is not None:
            self.width = width
        if height is not None:
            self.height = height
        if depth is not None:
            self.depth = depth
        if pixel is not None:
            self.pixel = pixel
        if memory is not None:
            self.memory = memory
        if host is not None:
            self.host = host
        if host_bytes is not None:
            self.host_bytes = host_bytes
        if offset is not None:
            self.offset = offset
        if row_pitch_bytes is not None:
            self.row_pitch_bytes = row_pitch_bytes
        if slice_pitch_bytes is not None:
            self.slice_pitch_bytes = slice_pitch_bytes
        if x is not None:
            self.x = x
        if y is not None:
            self.y = y
        if z is not None:
            self.z = z
        if level is not None:
            self.level = level

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def width(self) -> int:
        """ In pixels."""
        return ctypes.Structure.__get__(self, "width")

    @width.setter
    def width(self, value: int):
        """ In pixels."""
        return ctypes.Structure.__set__(self, "width", value)

    @property
    def height(self) -> int:
        return ctypes.Structure.__get__(self, "height")

    @height.setter
    def height(self, value: int):
        return ctypes.Structure.__set__(self, "height", value)

    @property
    def depth(self) -> int:
        return ctypes.Structure.__get__(self, "depth")

    @depth.setter
    def depth(self, value: int):
        return ctypes.Structure.__set__(self, "depth", value)

    @property
    def pixel(self) -> MooringElement:
        return ctypes.Structure.__get__(self, "pixel")

    @pixel.setter
    def pixel(self, value: MooringElement):
        return ctypes.Structure.__set__(self, "pixel", value)

    @property
    def memory(self) -> int:
        """ The id of a buffer, a pinned buffer or a texture, or 0 for `host`."""
        return ctypes.Structure.__get__(self, "memory")

    @memory.setter
    def memory(self, value: int):
        """ The id of a buffer, a pinned buffer or a texture, or 0 for `host`."""
        return ctypes.Structure.__set__(self, "memory", value)

    @property
    def host(self) -> ctypes.c_void_p:
        """ The lowest address of the caller's memory."""
        return ctypes.Structure.__get__(self, "host")

    @host.setter
    def host(self, value: ctypes.c_void_p):
        """ The lowest address of the caller's memory."""
        return ctypes.Structure.__set__(self, "host", value)

    @property
    def host_bytes(self) -> int:
        return ctypes.Structure.__get__(self, "host_bytes")

    @host_bytes.setter
    def host_bytes(self, value: int):
        return ctypes.Structure.__set__(self, "host_bytes", value)

    @property
    def offset(self) -> int:
        """ The byte at which the first row starts. This and the pitches are ignored for a texture."""
        return ctypes.Structure.__get__(self, "offset")

    @offset.setter
    def offset(self, value: int):
        """ The byte at which the first row starts. This and the pitches are ignored for a texture."""
        return ctypes.Structure.__set__(self, "offset", value)

    @property
    def row_pitch_bytes(self) -> int:
        """ From the start of one row to the start of the next. It may be negative."""
        return ctypes.Structure.__get__(self, "row_pitch_bytes")

    @row_pitch_bytes.setter
    def row_pitch_bytes(self, value: int):
        """ From the start of one row to the start of the next. It may be negative."""
        return ctypes.Structure.__set__(self, "row_pitch_bytes", value)

    @property
    def slice_pitch_bytes(self) -> int:
        return ctypes.Structure.__get__(self, "slice_pitch_bytes")

    @slice_pitch_bytes.setter
    def slice_pitch_bytes(self, value: int):
        return ctypes.Structure.__set__(self, "slice_pitch_bytes", value)

    @property
    def x(self) -> int:
        """ The box's corner and mipmap level. These four are only for a texture."""
        return ctypes.Structure.__get__(self, "x")

    @x.setter
    def x(self, value: int):
        """ The box's corner and mipmap level. These four are only for a texture."""
        return ctypes.Structure.__set__(self, "x", value)

    @property
    def y(self) -> int:
        return ctypes.Structure.__get__(self, "y")

    @y.setter
    def y(self, value: int):
        return ctypes.Structure.__set__(self, "y", value)

    @property
    def z(self) -> int:
        return ctypes.Structure.__get__(self, "z")

    @z.setter
    def z(self, value: int):
        return ctypes.Structure.__set__(self, "z", value)

    @property
    def level(self) -> int:
        return ctypes.Structure.__get__(self, "level")

    @level.setter
    def level(self, value: int):
        return ctypes.Structure.__set__(self, "level", value)


class MooringTextureInfo(ctypes.Structure):

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("element", MooringElement),
        ("shape", MooringTextureShape),
    ]

    def __init__(self, size: int = None, element: MooringElement = None, shape: MooringTextureShape = None):
        if size is not None:
            self.size = size
        if element is not None:
            self.element = element
        if shape is not None:
            self.shape = shape

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def element(self) -> MooringElement:
        return ctypes.Structure.__get__(self, "element")

    @element.setter
    def element(self, value: MooringElement):
        return ctypes.Structure.__set__(self, "element", value)

    @property
    def shape(self) -> MooringTextureShape:
        return ctypes.Structure.__get__(self, "shape")

    @shape.setter
    def shape(self, value: MooringTextureShape):
        return ctypes.Structure.__set__(self, "shape", value)


class MooringTimerRow(ctypes.Structure):
    """ The launches of one name."""

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("name", ctypes.POINTER(ctypes.c_char)),
        ("count", ctypes.c_uint64),
        ("untimed", ctypes.c_uint64),
        ("total_nanoseconds", ctypes.c_uint64),
        ("least_nanoseconds", ctypes.c_uint64),
        ("most_nanoseconds", ctypes.c_uint64),
    ]

    def __init__(self, size: int = None, name: ctypes.POINTER(ctypes.c_char) = None, count: int = None, untimed: int = None, total_nanoseconds: int = None, least_nanoseconds: int = None, most_nanoseconds: int = None):
        if size is not None:
            self.size = size
        if name is not None:
            self.name = name
        if count is not None:
            self.count = count
        if untimed is not None:
            self.untimed = untimed
        if total_nanoseconds is not None:
            self.total_nanoseconds = total_nanoseconds
        if least_nanoseconds is not None:
            self.least_nanoseconds = least_nanoseconds
        if most_nanoseconds is not None:
            self.most_nanoseconds = most_nanoseconds

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def name(self) -> ctypes.POINTER(ctypes.c_char):
        """ A kernel's name as in the source, or a graph's, such as `graph(blur, sharpen)`."""
        return ctypes.Structure.__get__(self, "name")

    @name.setter
    def name(self, value: ctypes.POINTER(ctypes.c_char)):
        """ A kernel's name as in the source, or a graph's, such as `graph(blur, sharpen)`."""
        return ctypes.Structure.__set__(self, "name", value)

    @property
    def count(self) -> int:
        """ How many launches the times are of."""
        return ctypes.Structure.__get__(self, "count")

    @count.setter
    def count(self, value: int):
        """ How many launches the times are of."""
        return ctypes.Structure.__set__(self, "count", value)

    @property
    def untimed(self) -> int:
        """ How many more have no time, such as those that a fault has hit."""
        return ctypes.Structure.__get__(self, "untimed")

    @untimed.setter
    def untimed(self, value: int):
        """ How many more have no time, such as those that a fault has hit."""
        return ctypes.Structure.__set__(self, "untimed", value)

    @property
    def total_nanoseconds(self) -> int:
        return ctypes.Structure.__get__(self, "total_nanoseconds")

    @total_nanoseconds.setter
    def total_nanoseconds(self, value: int):
        return ctypes.Structure.__set__(self, "total_nanoseconds", value)

    @property
    def least_nanoseconds(self) -> int:
        return ctypes.Structure.__get__(self, "least_nanoseconds")

    @least_nanoseconds.setter
    def least_nanoseconds(self, value: int):
        return ctypes.Structure.__set__(self, "least_nanoseconds", value)

    @property
    def most_nanoseconds(self) -> int:
        return ctypes.Structure.__get__(self, "most_nanoseconds")

    @most_nanoseconds.setter
    def most_nanoseconds(self, value: int):
        return ctypes.Structure.__set__(self, "most_nanoseconds", value)


class MooringCompileOptions(ctypes.Structure):

    # These fields represent the underlying C data layout
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("header_count", ctypes.c_uint32),
        ("define_count", ctypes.c_uint32),
        ("include_directory_count", ctypes.c_uint32),
        ("option_count", ctypes.c_uint32),
        ("instance_count", ctypes.c_uint32),
        ("headers", ctypes.POINTER(MooringPair)),
        ("defines", ctypes.POINTER(MooringPair)),
        ("include_directories", ctypes.POINTER(ctypes.POINTER(ctypes.c_char))),
        ("options", ctypes.POINTER(ctypes.POINTER(ctypes.c_char))),
        ("instances", ctypes.POINTER(ctypes.POINTER(ctypes.c_char))),
        ("keep_host_code", ctypes.c_uint32),
        ("ignored_header_count", ctypes.c_uint32),
        ("ignored_headers", ctypes.POINTER(ctypes.POINTER(ctypes.c_char))),
        ("linked_files", ctypes.POINTER(ctypes.POINTER(ctypes.c_char))),
        ("linked_file_count", ctypes.c_uint32),
        ("reserved", ctypes.c_uint32),
    ]

    def __init__(self, size: int = None, header_count: int = None, define_count: int = None, include_directory_count: int = None, option_count: int = None, instance_count: int = None, headers: ctypes.POINTER(MooringPair) = None, defines: ctypes.POINTER(MooringPair) = None, include_directories: ctypes.POINTER(ctypes.POINTER(ctypes.c_char)) = None, options: ctypes.POINTER(ctypes.POINTER(ctypes.c_char)) = None, instances: ctypes.POINTER(ctypes.POINTER(ctypes.c_char)) = None, keep_host_code: int = None, ignored_header_count: int = None, ignored_headers: ctypes.POINTER(ctypes.POINTER(ctypes.c_char)) = None, linked_files: ctypes.POINTER(ctypes.POINTER(ctypes.c_char)) = None, linked_file_count: int = None, reserved: int = None):
        if size is not None:
            self.size = size
        if header_count is not None:
            self.header_count = header_count
        if define_count is not None:
            self.define_count = define_count
        if include_directory_count is not None:
            self.include_directory_count = include_directory_count
        if option_count is not None:
            self.option_count = option_count
        if instance_count is not None:
            self.instance_count = instance_count
        if headers is not None:
            self.headers = headers
        if defines is not None:
            self.defines = defines
        if include_directories is not None:
            self.include_directories = include_directories
        if options is not None:
            self.options = options
        if instances is not None:
            self.instances = instances
        if keep_host_code is not None:
            self.keep_host_code = keep_host_code
        if ignored_header_count is not None:
            self.ignored_header_count = ignored_header_count
        if ignored_headers is not None:
            self.ignored_headers = ignored_headers
        if linked_files is not None:
            self.linked_files = linked_files
        if linked_file_count is not None:
            self.linked_file_count = linked_file_count
        if reserved is not None:
            self.reserved = reserved

    @property
    def size(self) -> int:
        return ctypes.Structure.__get__(self, "size")

    @size.setter
    def size(self, value: int):
        return ctypes.Structure.__set__(self, "size", value)

    @property
    def header_count(self) -> int:
        return ctypes.Structure.__get__(self, "header_count")

    @header_count.setter
    def header_count(self, value: int):
        return ctypes.Structure.__set__(self, "header_count", value)

    @property
    def define_count(self) -> int:
        return ctypes.Structure.__get__(self, "define_count")

    @define_count.setter
    def define_count(self, value: int):
        return ctypes.Structure.__set__(self, "define_count", value)

    @property
    def include_directory_count(self) -> int:
        return ctypes.Structure.__get__(self, "include_directory_count")

    @include_directory_count.setter
    def include_directory_count(self, value: int):
        return ctypes.Structure.__set__(self, "include_directory_count", value)

    @property
    def option_count(self) -> int:
        return ctypes.Structure.__get__(self, "option_count")

    @option_count.setter
    def option_count(self, value: int):
        return ctypes.Structure.__set__(self, "option_count", value)

    @property
    def instance_count(self) -> int:
        return ctypes.Structure.__get__(self, "instance_count")

    @instance_count.setter
    def instance_count(self, value: int):
        return ctypes.Structure.__set__(self, "instance_count", value)

    @property
    def headers(self) -> ctypes.POINTER(MooringPair):
        """ Headers in memory, by the name that `#include` uses."""
        return ctypes.Structure.__get__(self, "headers")

    @headers.setter
    def headers(self, value: ctypes.POINTER(MooringPair)):
        """ Headers in memory, by the name that `#include` uses."""
        return ctypes.Structure.__set__(self, "headers", value)

    @property
    def defines(self) -> ctypes.POINTER(MooringPair):
        return ctypes.Structure.__get__(self, "defines")

    @defines.setter
    def defines(self, value: ctypes.POINTER(MooringPair)):
        return ctypes.Structure.__set__(self, "defines", value)

    @property
    def include_directories(self) -> ctypes.POINTER(ctypes.POINTER(ctypes.c_char)):
        return ctypes.Structure.__get__(self, "include_directories")

    @include_directories.setter
    def include_directories(self, value: ctypes.POINTER(ctypes.POINTER(ctypes.c_char))):
        return ctypes.Structure.__set__(self, "include_directories", value)

    @property
    def options(self) -> ctypes.POINTER(ctypes.POINTER(ctypes.c_char)):
        """ NVRTC options, one each."""
        return ctypes.Structure.__get__(self, "options")

    @options.setter
    def options(self, value: ctypes.POINTER(ctypes.POINTER(ctypes.c_char))):
        """ NVRTC options, one each."""
        return ctypes.Structure.__set__(self, "options", value)

    @property
    def instances(self) -> ctypes.POINTER(ctypes.POINTER(ctypes.c_char)):
        """ Template instances to generate, such as `scale<float>`."""
        return ctypes.Structure.__get__(self, "instances")

    @instances.setter
    def instances(self, value: ctypes.POINTER(ctypes.POINTER(ctypes.c_char))):
        """ Template instances to generate, such as `scale<float>`."""
        return ctypes.Structure.__set__(self, "instances", value)

    @property
    def keep_host_code(self) -> int:
        """ Not 0 to fail on a source that does not compile as it is, instead of leaving out its host code."""
        return ctypes.Structure.__get__(self, "keep_host_code")

    @keep_host_code.setter
    def keep_host_code(self, value: int):
        """ Not 0 to fail on a source that does not compile as it is, instead of leaving out its host code."""
        return ctypes.Structure.__set__(self, "keep_host_code", value)

    @property
    def ignored_header_count(self) -> int:
        return ctypes.Structure.__get__(self, "ignored_header_count")

    @ignored_header_count.setter
    def ignored_header_count(self, value: int):
        return ctypes.Structure.__set__(self, "ignored_header_count", value)

    @property
    def ignored_headers(self) -> ctypes.POINTER(ctypes.POINTER(ctypes.c_char)):
        """ Headers that may be missing. A `*` in a name stands for any text."""
        return ctypes.Structure.__get__(self, "ignored_headers")

    @ignored_headers.setter
    def ignored_headers(self, value: ctypes.POINTER(ctypes.POINTER(ctypes.c_char))):
        """ Headers that may be missing. A `*` in a name stands for any text."""
        return ctypes.Structure.__set__(self, "ignored_headers", value)

    @property
    def linked_files(self) -> ctypes.POINTER(ctypes.POINTER(ctypes.c_char)):
        """ The paths of more source files, which are compiled on their own and linked with the source."""
        return ctypes.Structure.__get__(self, "linked_files")

    @linked_files.setter
    def linked_files(self, value: ctypes.POINTER(ctypes.POINTER(ctypes.c_char))):
        """ The paths of more source files, which are compiled on their own and linked with the source."""
        return ctypes.Structure.__set__(self, "linked_files", value)

    @property
    def linked_file_count(self) -> int:
        return ctypes.Structure.__get__(self, "linked_file_count")

    @linked_file_count.setter
    def linked_file_count(self, value: int):
        return ctypes.Structure.__set__(self, "linked_file_count", value)

    @property
    def reserved(self) -> int:
        """ Must be 0."""
        return ctypes.Structure.__get__(self, "reserved")

    @reserved.setter
    def reserved(self, value: int):
        """ Must be 0."""
        return ctypes.Structure.__set__(self, "reserved", value)


class callbacks:
    """Helpers to define callbacks."""
