// The declarations that engine.cpp requires, with the types that DXC's headers have on each system.
#pragma once
#include <cstddef>
#include <cstdint>

#ifdef _WIN32
#include <unknwn.h>
#else
using BOOL = bool;
using BSTR = wchar_t *;
using HRESULT = int32_t;
using LPCWSTR = const wchar_t *;
using ULONG = unsigned long;
struct GUID { uint32_t a; uint16_t b, c; uint8_t d[8]; };
struct IUnknown {
  virtual HRESULT QueryInterface(const GUID &, void **) = 0;
  virtual ULONG AddRef() = 0;
  virtual ULONG Release() = 0;
};
#endif

struct DxcBuffer { const void *Ptr; size_t Size; uint32_t Encoding; };
struct DxcDefine;
enum DXC_OUT_KIND { DXC_OUT_OBJECT = 1, DXC_OUT_ERRORS = 2, DXC_OUT_PDB = 3,
                    DXC_OUT_HLSL = 6, DXC_OUT_TEXT = 7, DXC_OUT_REMARKS = 11 };

struct IDxcBlob : IUnknown {
  virtual void *GetBufferPointer() = 0;
  virtual size_t GetBufferSize() = 0;
};
struct IDxcBlobEncoding : IDxcBlob {
  virtual HRESULT GetEncoding(BOOL *, uint32_t *) = 0;
};
struct IDxcBlobWide;
struct IDxcIncludeHandler : IUnknown {
  virtual HRESULT LoadSource(LPCWSTR, IDxcBlob **) = 0;
};
struct IDxcUtils : IUnknown {
  virtual HRESULT CreateBlobFromBlob(IDxcBlob *, uint32_t, uint32_t, IDxcBlob **) = 0;
  virtual HRESULT CreateBlobFromPinned(const void *, uint32_t, uint32_t, IDxcBlobEncoding **) = 0;
};
struct IDxcOperationResult : IUnknown {
  virtual HRESULT GetStatus(HRESULT *) = 0;
  virtual HRESULT GetResult(IDxcBlob **) = 0;
  virtual HRESULT GetErrorBuffer(IDxcBlobEncoding **) = 0;
};
struct IDxcResult : IDxcOperationResult {
  virtual BOOL HasOutput(DXC_OUT_KIND) = 0;
  virtual HRESULT GetOutput(DXC_OUT_KIND, const GUID &, void **, IDxcBlobWide **) = 0;
};
struct IDxcCompiler : IUnknown {
  virtual HRESULT Compile(IDxcBlob *, LPCWSTR, LPCWSTR, LPCWSTR, LPCWSTR *, uint32_t, const DxcDefine *, uint32_t,
                          IDxcIncludeHandler *, IDxcOperationResult **) = 0;
};
struct IDxcCompiler3 : IUnknown {
  virtual HRESULT Compile(const DxcBuffer *, LPCWSTR *, uint32_t, IDxcIncludeHandler *, const GUID &, void **) = 0;
};
struct IDxcLinker : IUnknown {
  virtual HRESULT RegisterLibrary(LPCWSTR, IDxcBlob *) = 0;
  virtual HRESULT Link(LPCWSTR, LPCWSTR, const LPCWSTR *, uint32_t, const LPCWSTR *, uint32_t,
                       IDxcOperationResult **) = 0;
};
struct IDxcContainerBuilder : IUnknown {
  virtual HRESULT Load(IDxcBlob *) = 0;
  virtual HRESULT AddPart(uint32_t, IDxcBlob *) = 0;
  virtual HRESULT RemovePart(uint32_t) = 0;
  virtual HRESULT SerializeContainer(IDxcOperationResult **) = 0;
};
struct IDxcPdbUtils : IUnknown {
  virtual HRESULT Load(IDxcBlob *) = 0;
  virtual HRESULT GetSourceCount(uint32_t *) = 0;
  virtual HRESULT GetSource(uint32_t, IDxcBlobEncoding **) = 0;
  virtual HRESULT GetSourceName(uint32_t, BSTR *) = 0;
  virtual HRESULT GetFlagCount(uint32_t *) = 0;
  virtual HRESULT GetFlag(uint32_t, BSTR *) = 0;
  virtual HRESULT GetArgCount(uint32_t *) = 0;
  virtual HRESULT GetArg(uint32_t, BSTR *) = 0;
  virtual HRESULT GetArgPairCount(uint32_t *) = 0;
  virtual HRESULT GetArgPair(uint32_t, BSTR *, BSTR *) = 0;
  virtual HRESULT GetDefineCount(uint32_t *) = 0;
  virtual HRESULT GetDefine(uint32_t, BSTR *) = 0;
  virtual HRESULT GetTargetProfile(BSTR *) = 0;
  virtual HRESULT GetEntryPoint(BSTR *) = 0;
  virtual HRESULT GetMainFileName(BSTR *) = 0;
  virtual HRESULT GetHash(IDxcBlob **) = 0;
  virtual HRESULT GetName(BSTR *) = 0;
  virtual BOOL IsFullPDB() = 0;
};
