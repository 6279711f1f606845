/* bitlayout._native, the one C extension. */
#include "module.h"

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "bitlayout._native", .m_size = -1};

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module && !(add_records(module) && add_sequences(module) && add_tables(module) && add_columns(module) && add_streams(module)))
        Py_CLEAR(module);
#ifdef Py_GIL_DISABLED
    /* Plans, programs and framers never change once made, and a record is locked while it is used. */
    if (module && PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED))
        Py_CLEAR(module);
#endif
    return module;
}
