/* bitlayout._native, the one C extension. */
#include "module.h"

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "bitlayout._native", .m_size = -1};

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module && !(add_records(module) && add_columns(module) && add_streams(module)))
        Py_CLEAR(module);
    return module;
}
