// Builds and prints a module through LLVM's C interface. Registering every target draws in most of LLVM.
#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <stdio.h>

int main(void) {
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmPrinters();
    LLVMInitializeAllAsmParsers();
    LLVMInitializeAllDisassemblers();

    LLVMModuleRef module = LLVMModuleCreateWithName("example");
    LLVMValueRef function = LLVMAddFunction(module, "answer", LLVMFunctionType(LLVMInt32Type(), NULL, 0, 0));
    LLVMBuilderRef builder = LLVMCreateBuilder();
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(function, "entry"));
    LLVMBuildRet(builder, LLVMConstInt(LLVMInt32Type(), 42, 0));
    fputs(LLVMPrintModuleToString(module), stdout);
    return 0;
}
