#include "backends/cpu/machine_code.h"

#if defined(CATENA_HAS_XBYAK)

#include <xbyak/xbyak.h>

#include <algorithm>
#include <bit>
#include <map>
#include <memory>
#include <vector>

#include "core/fork_safe_mutex.h"

namespace catena::cpu {
namespace {

class LoopWriter : public Xbyak::CodeGenerator {
 public:
  LoopWriter(const Schedule& plan, const MachineCodeKind& kind)
      : CodeGenerator(1024 + 96 * (plan.code.size() + plan.slot_count), Xbyak::DontSetProtectRWE),
        plan_(plan),
        kind_(kind),
        register_of_(plan.slot_count, kInMemory) {}

  MachineCode write() {
    if (!assign_registers()) return nullptr;
    Xbyak::Label loop;
    vxorps(vector(kZero), vector(kZero), vector(kZero));
    load_inputs(true);
    shl(rsi, 2);
    xor_(ecx, ecx);
    align(16);
    L(loop);
    load_inputs(false);
    if (!std::ranges::all_of(plan_.code,
                             [&](const Instruction& step) { return write_instruction(step); }))
      return nullptr;
    for (std::uint32_t output = 0; output < plan_.outputs.size(); ++output) {
      const std::uint32_t slot = plan_.first_output_slot + output;
      if (plan_.outputs[output].slot == slot) vmovups(memory_of(slot), vector(register_of_[slot]));
    }
    add(rcx, kind_.vector_bytes);
    cmp(rcx, rsi);
    jb(loop, T_NEAR);
    vzeroupper();
    ret();
    write_constant(ones_, std::bit_cast<std::uint32_t>(1.0F));
    write_constant(signs_, std::bit_cast<std::uint32_t>(-0.0F));
    return setProtectModeRE(false) ? getCode<MachineCode>() : nullptr;
  }

 private:
  using Vector = Xbyak::Xmm;
  /// As vcmpps numbers them. All but `differs` are false for NaN.
  enum Test : std::uint8_t { equals = 0, is_less = 17, is_at_most = 18, differs = 4 };

  static constexpr int kInMemory = -1;
  // Operands that have no register of their own go to the first three.
  static constexpr int kMask = 3;
  static constexpr int kSpare = 4;
  static constexpr int kZero = 5;
  static constexpr int kFirstFree = 6;
  static constexpr int kFetchedAhead = 2048;

  Vector vector(int number) const {
    return kind_.vector_bytes == 64 ? Vector(Xbyak::Zmm(number)) : Vector(Xbyak::Ymm(number));
  }
  bool is_uniform(std::uint32_t slot) const {
    return slot < 64 && (kind_.uniform_slots >> slot & 1) != 0;
  }

  /// What is computed needs one. What is left goes to the inputs.
  bool assign_registers() {
    const int count = kind_.vector_bytes == 64 ? 32 : 16;
    int next = kFirstFree;
    for (std::uint32_t slot = plan_.first_output_slot; slot < plan_.slot_count; ++slot)
      register_of_[slot] = next++;
    for (std::uint32_t slot = 0; slot < plan_.first_output_slot && next < count; ++slot)
      register_of_[slot] = next++;
    return next <= count;
  }

  Xbyak::Address memory_of(std::uint32_t slot) {
    mov(rax, ptr[rdi + slot * sizeof(float*)]);
    return is_uniform(slot) ? ptr[rax] : ptr[rax + rcx];
  }

  void load_inputs(bool uniform) {
    for (std::uint32_t slot = 0; slot < plan_.first_output_slot; ++slot) {
      if (is_uniform(slot) != uniform) continue;
      const Xbyak::Address input = memory_of(slot);
      if (register_of_[slot] != kInMemory) vmovups(vector(register_of_[slot]), input);
      if (kind_.streams && !uniform) prefetcht1(ptr[rax + rcx + kFetchedAhead]);
    }
  }

  Vector operand(const Instruction& step, int index) {
    const std::uint32_t slot = step.operands[index];
    if (index >= operand_count(step.op)) return vector(kZero);
    if (register_of_[slot] != kInMemory) return vector(register_of_[slot]);
    vmovups(vector(index), memory_of(slot));
    return vector(index);
  }

  /// `out = test(x, y) ? chosen : otherwise`.
  void select(const Vector& out, Test test, const Vector& x, const Vector& y,
              const Xbyak::Operand& chosen, const Vector& otherwise) {
    if (kind_.vector_bytes == 64) {
      vcmpps(k1, x, y, test);
      vblendmps(out | k1, otherwise, chosen);
    } else {
      vcmpps(vector(kMask), x, y, test);
      vblendvps(out, otherwise, chosen, vector(kMask));
    }
  }

  /// The result's register may be that of an operand, so it is written last.
  bool write_instruction(const Instruction& step) {
    const Vector a = operand(step, 0);
    const Vector b = operand(step, 1);
    const Vector c = operand(step, 2);
    const Vector out = vector(register_of_[step.result]);
    const Vector spare = vector(kSpare);
    const Vector zero = vector(kZero);
    switch (step.op) {
      case Op::negate: vxorps(out, a, ptr[rip + signs_]); break;
      case Op::square: vmulps(out, a, a); break;
      case Op::sqrt: vsqrtps(out, a); break;
      case Op::add: vaddps(out, a, b); break;
      case Op::subtract: vsubps(out, a, b); break;
      case Op::multiply: vmulps(out, a, b); break;
      case Op::divide: vdivps(out, a, b); break;
      case Op::relu: select(out, is_at_most, a, zero, zero, a); break;
      case Op::if_positive: select(out, is_less, zero, a, b, zero); break;
      case Op::where: select(out, differs, a, zero, b, c); break;
      case Op::equal: select(out, equals, a, b, ptr[rip + ones_], zero); break;
      case Op::not_equal: select(out, differs, a, b, ptr[rip + ones_], zero); break;
      case Op::less: select(out, is_less, a, b, ptr[rip + ones_], zero); break;
      case Op::less_equal: select(out, is_at_most, a, b, ptr[rip + ones_], zero); break;
      case Op::maximum:
      case Op::minimum:
        select(spare, is_less, step.op == Op::maximum ? b : a, step.op == Op::maximum ? a : b, a,
               b);
        select(out, differs, a, a, a, spare);
        break;
      case Op::multiply_or_zero:
        vmulps(spare, a, b);
        select(spare, equals, b, zero, zero, spare);
        select(out, equals, a, zero, zero, spare);
        break;
      case Op::divide_or_zero:
        vdivps(spare, a, b);
        select(out, equals, a, zero, zero, spare);
        break;
      case Op::add_product:
      case Op::subtract_product:
        vmovaps(spare, c);
        step.op == Op::add_product ? vfmadd231ps(spare, a, b) : vfnmadd231ps(spare, a, b);
        vmovaps(out, spare);
        break;
      default: return false;
    }
    return true;
  }

  void write_constant(Xbyak::Label& label, std::uint32_t bits) {
    align(64);
    L(label);
    for (int lane = 0; lane < 16; ++lane) dd(bits);
  }

  const Schedule& plan_;
  MachineCodeKind kind_;
  std::vector<int> register_of_;
  Xbyak::Label ones_, signs_;
};

}  // namespace

MachineCode machine_code_for(const Program& program, const MachineCodeKind& kind) {
  struct Written {
    MachineCode code = nullptr;
    std::unique_ptr<LoopWriter> owner;
  };
  if (kind.vector_bytes < 32 || program.schedule().first_output_slot > 64) return nullptr;
  const std::scoped_lock lock(fork_safe_mutex<LoopWriter>());
  static auto* const known = new std::map<std::pair<const Program*, MachineCodeKind>, Written>;
  const auto [entry, is_new] = known->try_emplace({&program, kind});
  if (is_new) {
    auto writer = std::make_unique<LoopWriter>(program.schedule(), kind);
    if (const MachineCode code = writer->write()) entry->second = {code, std::move(writer)};
  }
  return entry->second.code;
}

}  // namespace catena::cpu

#else

catena::cpu::MachineCode catena::cpu::machine_code_for(const Program& /*program*/,
                                                       const MachineCodeKind& /*kind*/) {
  return nullptr;
}

#endif
