"""Common given names that only one sex has in English. They tell whom a "she" can mean."""

_WOMEN = frozenset(
    """abigail ada agnes alice alison amanda amy ana angela anita ann anna anne annie
    barbara beatrice bertha bessie beth betsy betty beverly bonnie brenda bridget carmen
    carol caroline carolyn catherine cathy charlotte cheryl christine cindy claire clara
    cora cynthia daisy debbie deborah debra denise diana diane dolores donna dora doris
    dorothy edith edna eileen elaine eleanor elena eliza elizabeth ella ellen elsie emily
    emma esther ethel eva evelyn fannie fatima florence frances gertrude gladys gloria
    grace hannah harriet hattie hazel heather helen hilda ida ines irene iris isabel
    isabella jane janet janice jennifer jenny jessica jill joan joanne josephine joyce
    judith judy julia julie karen kate katherine kathleen kathryn kathy katie kimberly
    laura lena lillian lily linda lisa lizzie lois lorraine louisa louise lucy lydia mabel
    maggie margaret maria marie marilyn marjorie martha mary mattie maud maureen meg megan
    melissa michelle mildred minnie miriam molly monica myrtle nancy nell nellie nicole
    nora norma olga olive pamela patricia paula pauline pearl peg peggy penelope phyllis
    polly rachel rebecca rita rosa rose ruby ruth sadie sally sandra sara sarah sharon
    sheila shirley sophia sophie stella stephanie sue susan susie suzanne sylvia teresa
    thelma theresa valerie vera victoria viola violet wanda wendy winifred""".split()
)
_MEN = frozenset(
    """aaron abraham adam ahmed al alan albert alec alexander alfred allen andrew andy
    anthony antonio archie arnold arthur barry ben benjamin bernard bert bill billy bob
    brian bruce bryan carl carlos cecil charles charlie chester christopher chuck clarence
    claude clifford clyde colin craig dan daniel dave david dennis dick don donald doug
    douglas earl ed eddie edgar edward edwin elmer eric ernest eugene floyd francis frank
    fred frederick gary geoffrey george gerald gilbert glenn gordon greg gregory gus hank
    hans harold harry harvey henry herbert herman homer howard hugh ian isaac ivan jack
    jacob jake james jason jeff jeffrey jerome jim jimmy joe john johnny jonathan jose
    joseph joshua juan keith ken kenneth kevin larry lawrence leo leonard lester lewis
    lloyd louis luis luke luther manuel mark martin marvin matthew melvin michael miguel
    mike milton mohammed nathan ned neil nicholas nick norman oliver oscar otto patrick
    paul pedro pete peter phil philip ralph ray raymond richard rick rob robert roger ron
    ronald roy russ russell samuel scott sean simon stanley stephen steve steven ted
    theodore thomas tim timothy tom tommy tony vernon victor vincent walt walter warren
    wayne wilbur will william""".split()
)


def sex(folded: str) -> str:
    """ "he", "she" or ""."""
    return "she" if folded in _WOMEN else "he" if folded in _MEN else ""
